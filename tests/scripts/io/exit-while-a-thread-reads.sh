# A program ends, with its output, while its other threads wait for input that never comes. One of
# them reads a file that it has also written.
cat >main.llrl <<'L'
(import "std/fs" file/read-line!)
(import "std/io" _)
(import "std/system" args)
(import "std/thread" _)
(import "std/time" _)
(function (converse!) {(-> (Result (Option String) IoError))}
  @let1 fifo (file/open! "echo" "r+")!
  (fprintln! fifo "hello")!
  (file/read-line! fifo)!
  (file/read-line! fifo))
(let ([reader (thread/spawn! (^0 (file/read-line! stdin)))] [talker (thread/spawn! converse!)])
  (ignore (thread/join-within! (duration/from-milliseconds 200) reader))
  (assert (is? none (thread/join-within! (duration/from-milliseconds 0) talker)))
  (ignore (print! "done"))
  (assert (array/empty? (args))))
L
set -e
$LLRL -o main main.llrl
mkfifo silence echo
exec 3<>silence
[ "$(timeout 20 ./main <&3)" = done ]
status=0
timeout 20 ./main panic <&3 >out 2>err || status=$?
[ $status = 101 ] && [ "$(cat out)" = done ]
