# Output that is lost on a file which the program never closes is reported, also through exit!.
[ -c /dev/full ] || exit 77
for size in 1 100000; do
cat >main.llrl <<L
(import "std/io" file/open!)
(import "std/strings" string/repeat)
(import "std/system" exit!)
(fprint! (result/force (file/open! "/dev/full" "w")) (string/repeat $size "x"))
(exit! 0)
L
$LLRL main.llrl 2>err; status=$?
[ $status = 1 ] && grep -q 'No space' err || { echo "$size bytes: status $status, $(cat err)"; exit 1; }
done
