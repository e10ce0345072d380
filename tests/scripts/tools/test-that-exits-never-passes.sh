# A test that exits before its end fails, whatever the status.
# llrl only
{
  echo '(import "std/system" exit!) (import "std/test" test)'
  for status in $(seq 0 255); do echo "(test \"status $status\" (exit! $status) (assert #f \"not reached\"))"; done
} >main.llrl
timeout 100 $LLRL test main.llrl >report 2>&1
[ "$(tail -n 1 report)" = '0 passed, 256 failed' ] || { echo "$(tail -n 1 report): $(grep -m 1 '^ok' report)"; exit 1; }
