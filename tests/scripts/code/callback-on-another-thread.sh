# A callback on another thread is refused with a message.
cat >main.llrl <<'L'
(import "std/memory" _)
(c-function start {(-> (Ptr U64) (Ptr U8) (-> U64 U64) U64 I32)} "pthread_create")
(c-function join {(-> U64 (Ptr U8) I32)} "pthread_join")
(let1 thread (ptr:non-null 0)
  (start thread ptr:null (^1 %1) 0)
  (join (ptr/load thread) ptr:null))
L
$LLRL -c-pthread main.llrl 2>err
[ $? = 101 ] && grep -q 'on another thread' err || { cat err; exit 1; }
