# The collector keeps no real-time signal: each ends a program, unless it was ignored from the start.
cat >main.llrl <<'X'
(import "std/integer" _)
(import "std/system" args)
(c-function raise {(-> I32 I32)} "raise")
(raise (option/force (integer/from-string? 10 (get (args)[0]))))
X
$LLRL -o prog main.llrl || exit 1
for number in $(seq "$(kill -l RTMIN)" "$(kill -l RTMAX)"); do
  { timeout -s KILL 10 ./prog "$number"; status=$?; } 2>/dev/null
  [ $status = $((128 + number)) ] || { echo "after signal $number the status is $status"; exit 1; }
  (trap '' "$number"; exec ./prog "$number") || { echo "signal $number is no longer ignored"; exit 1; }
done
