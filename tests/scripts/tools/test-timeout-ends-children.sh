# When `llrl test` stops a test that is out of time, the processes that the test started end too.
# llrl only
cat >main.llrl <<'E'
(import "std/system" process/execute!)
(import "std/test" test)
(test "waits for a slow child"
  (ignore (process/execute! "sh" (array "-c" "echo $$ >child.pid; exec sleep 18"))))
E
$LLRL test --timeout 1 main.llrl >out 2>&1
child=$(cat child.pid) || { echo "the test did not run: $(head -n 1 out)"; exit 1; }
for _ in $(seq 10); do
  grep -qs '(sleep) [^Z]' /proc/$child/stat || exit 0
  sleep 0.1
done
kill $child
echo "the child of a test that timed out still runs after llrl test has ended"; exit 1
