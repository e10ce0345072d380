# The REPL has locks, channels and a parallel map, refuses to start a thread, and goes on.
# llrl only
said=$($LLRL repl 2>&1 <<'END'
(import "std/channel" _)
(import "std/lock" _)
(import "std/parallel" _)
(import "std/thread" _)
(define count (lock/new (ref 0)))
(parallel/map (^1 (with-lock! (n count) (set! n (+ ~n %1)) ~n)) (array 1 2 3))
(thread/spawn! (^0 1))
(channel/receive! (channel/new) {(Channel I32)})
(with-lock! (n count) (assert #f "inside"))
(with-lock! (n count) ~n)
END
)
[[ $said = *'(array 1 3 6)'*'cannot start a thread'*'deadlock'*'inside'*'6 {I32}' ]] || { echo "$said"; exit 1; }
