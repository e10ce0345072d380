# A build survives the death of its workers, and no worker survives the build.
# llrl only
for module in $(seq 100); do
  {
    [ "$module" = 1 ] || echo "(import \"~/m$((module - 1))\" [earlier run])"
    [ "$module" = 1 ] && echo '(function (earlier x) {(-> I64 I64)} x)'
    echo '(export run)'
    for step in $(seq 30); do echo "(function (step$step x) {(-> I64 I64)} (+ x $step))"; done
    echo "(function (run x) {(-> I64 I64)} (|> x earlier $(seq -s ' ' -f 'step%g' 30)))"
  } > "m$module.llrl"
done
{
  for module in $(seq 100); do echo "(import \"~/m$module\" [run$module run])"; done
  echo "(println! (|> 0 $(seq -s ' ' -f 'run%g' 100)))"
} > main.llrl
children() { cat "/proc/$1/task/$1/children" 2> /dev/null; }
running() { grep -qs '^State:.[^Z]' "/proc/$1/status"; }
[ -e "/proc/$$/task/$$/children" ] || exit 77

$LLRL -j1 --no-cache -o alone main.llrl && [ -x alone ] || exit 1
$LLRL -j2 --no-cache -o bereft main.llrl 2> messages &
build=$! killed=0
while running $build; do
  for worker in $(children $build); do kill -KILL "$worker" 2> /dev/null && killed=$((killed + 1)); done
done
wait $build || { echo "the build failed: $(cat messages)"; exit 1; }
[ $killed -gt 0 ] || { echo "there was no worker"; exit 1; }
[ ! -s messages ] && cmp alone bereft || { cat messages; exit 1; }

# The macro keeps a worker busy until the build is killed.
echo '(export spin) (macro (spin _) (loop))' > spin.llrl
printf '(import "~/spin" _)\n(spin)\n' >> m1.llrl
$LLRL -j2 --no-cache --macro-timeout 60 --check main.llrl &
build=$!
until workers=$(children $build); [ -n "$workers" ]; do running $build || exit 1; done
kill -KILL $build
wait $build 2> /dev/null
for worker in $workers; do
  for _ in $(seq 100); do running "$worker" && sleep 0.1; done
  ! running "$worker" || { echo "worker $worker is left"; kill -KILL "$worker"; exit 1; }
done
