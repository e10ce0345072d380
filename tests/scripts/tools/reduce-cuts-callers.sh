# `llrl reduce` drops a chain of calls in one step, also if the fault needs the chain's arguments.
# llrl only
links=12
{
  echo "(function (step$links label x) {(-> String I32 I32)} (/ 7 (- x $links)))"
  for n in $(seq $((links - 1)) -1 0); do
    echo "(function (step$n label x) {(-> String I32 I32)} (+ 1 (step$((n + 1)) label (+ x 1))))"
  done
  echo '(println! (step0 "start" 0))'
} >main.llrl
$LLRL reduce main.llrl -- sh -c 'echo >>"$1"; "$0" "$2" 2>&1 | grep -q "division by zero"' \
  "$LLRL" "$PWD/runs" >small.llrl 2>said || { cat said; exit 1; }
[ "$(wc -c <small.llrl)" -lt 40 ] || { cat small.llrl; exit 1; }
# Link by link, it takes about 60 runs for each.
[ "$(wc -l <runs)" -lt 300 ] || { cat said; exit 1; }
$LLRL small.llrl 2>&1 | grep -q "division by zero"
