# Under `ulimit -v`, threads that use the C library leave the address space to stacks and the heap.
cat >main.llrl <<'L'
(import "std/channel" _)
(import "std/fs" read-file!)
(import "std/thread" _)
(let ([ready (channel/new)] [never (channel/new) {(Channel unit)}])
  (for _ (iterator/range 0 16 1)
    (thread/spawn! @lambda ()
      (ignore (channel/send! (is? (ok _) (read-file! "main.llrl")) ready))
      (channel/receive! never))
    (assert-eq? (channel/receive! ready) (some #t)))
  (println! (array/length (array/new 0 {U8} 100000000))))
L
set -e
$LLRL -o main main.llrl
ulimit -v 500000
[ "$(./main)" = 100000000 ]
