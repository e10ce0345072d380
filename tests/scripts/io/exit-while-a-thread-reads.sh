# A program ends, with its output, while another of its threads waits for input that never comes.
cat >main.llrl <<'L'
(import "std/fs" file/read-line!)
(import "std/io" _)
(import "std/system" args)
(import "std/thread" _)
(import "std/time" _)
(let1 reader (thread/spawn! (^0 (file/read-line! stdin)))
  (ignore (thread/join-within! (duration/from-milliseconds 200) reader))
  (ignore (print! "done"))
  (assert (array/empty? (args))))
L
set -e
$LLRL -o main main.llrl
mkfifo silence
exec 3<>silence
[ "$(timeout 20 ./main <&3)" = done ]
status=0
timeout 20 ./main panic <&3 >out 2>err || status=$?
[ $status = 101 ] && [ "$(cat out)" = done ]
