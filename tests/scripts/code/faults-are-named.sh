# A fault in C or in unchecked code says what it was and where, after the output so far, and ends by its signal.
ulimit -c 0
cat >main.llrl <<'L'
(import "std/memory" _)
(import "std/system" args)
(c-function puts {(-> U64 I32)} "puts")
(c-function abort {(-> unit)} "abort")
(builtin-op call {(-> (Ptr U8) I32)} "call.c")
(function (culprit how) {(-> String I32)}
  (+ 1 (match how
         ["read" (ptr/load (ptr/from-address (string/length how)))]
         ["c" (puts 8)]
         ["call" (call (ptr/from-address (string/length how)))]
         [_ (abort) 0])))
(println! "before")
(println! (culprit (get (args)[0])))
L
$LLRL -g -o program main.llrl || exit 1
check() {
  { ./program "$1" >out 2>err; } 2>/dev/null
  [ $? = "$2" ] && [ "$(cat out)" = before ] && tr '\n' ' ' <err | grep -q "$3" || { echo "$1:"; cat out err; exit 1; }
}
check read 139 'invalid address (SIGSEGV), 0x4 .* in [^ ]*:[^ ]* at main.llrl:8'
check c 139 'invalid address.* in C, .*libc.* called from [^ ]*:[^ ]* at main.llrl:9'
check call 139 'invalid address.* in a call from [^ ]*:[^ ]* at main.llrl:10'
check abort 134 'aborted (SIGABRT).* called from [^ ]*:[^ ]* at main.llrl:11'
