# A program that goes on running reports a panic that nobody joins, and none that was joined.
# llrl only
cat >main.llrl <<'END'
(import "std/fs" file/read-line!)
(import "std/io" stdin)
(import "std/thread" _)
(ignore (thread/join! (thread/spawn! (^0 (assert #f "joined")))))
(thread/spawn! (^0 (assert #f "forgotten")))
(file/read-line! stdin)!
END
$LLRL -o program main.llrl && mkfifo input errors || exit 1
./program <input 2>errors &
exec 3>input 4<errors
read -r -t 30 first <&4
exec 3>&-
wait $!
said="$? $first$(cat <&4)"
[ "$said" = '101 in a thread that nobody has joined: panic at main.llrl:5: forgotten' ] || { echo "$said"; exit 1; }
