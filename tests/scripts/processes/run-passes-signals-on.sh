# While the compiler runs a program, a signal goes on to that program, whose status is the compiler's.
cat >main.llrl <<'X'
(import "std/fs" write-file!)
(import "std/memory" _)
(import "std/system" args exit!)
(c-function sigprocmask {(-> I32 (Ptr U64) (Ptr U64) I32)} "sigprocmask")
(c-function sigwait {(-> (Ptr U64) (Ptr I32) I32)} "sigwait")
(c-function alarm {(-> U32 U32)} "alarm")
(c-function pause {(-> I32)} "pause")
(c-function getpid {(-> I32)} "getpid")
(let ([all (array/ptr (array/new #xFFFFFFFFFFFFFFFF 16))] [number (ptr/temporary 0)])
  (alarm 60)
  (when (= (get (args)[0]) "handle") (ignore (sigprocmask 0 all ptr:null)))
  (write-file! "ready" (string (getpid)))!
  (when (= (get (args)[0]) "default") (loop (pause)))
  (while (not (is? (| 14 15) (ptr/load number))) ; SIGALRM or SIGTERM
    (sigwait all number)
    (println! (ptr/load number))
    (write-file! (string "got-" (ptr/load number)) "yes")!)
  (exit! 7))
X
await() {
  for _ in $(seq 1200); do [ -s "$1" ] && return; kill -0 $compiler 2>/dev/null || break; sleep 0.02; done
  [ -s "$1" ] || { echo "no $1"; exit 1; }
}
mkdir temporary
export TMPDIR=$PWD/temporary

$LLRL main.llrl -- handle >out & compiler=$!
await ready
sent=$(kill -l USR1 USR2 RTMIN+6 TERM)
for number in $sent; do kill -"$number" $compiler; await "got-$number"; done
wait $compiler; status=$?
[ $status = 7 ] && [ "$(cat out)" = "$sent" ] || { echo "status $status after" $(cat out); exit 1; }

rm ready
$LLRL main.llrl -- default & compiler=$!
await ready
kill -USR1 $compiler
wait $compiler 2>/dev/null; status=$?
[ $status = $((128 + $(kill -l USR1))) ] || { echo "status $status after SIGUSR1"; exit 1; }
! kill -0 "$(cat ready)" 2>/dev/null || { echo "the program outlives the compiler"; exit 1; }
[ -z "$(ls temporary)" ] || { echo "left: $(ls temporary)"; exit 1; }
