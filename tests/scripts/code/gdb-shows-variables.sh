# With -g and no -O, gdb shows the parameters and the locals that are in scope, by name and with their types.
[[ $LLRL == *-O ]] && exit 77
cat >main.llrl <<'L'
(record Point [x I32] [y F64])
(function (walk steps _label point) {(-> I32 String Point U8)}
  (let1 n -1 (println! n))
  (match (some (point/x point))
    [none 0]
    [(some (let across))
      @let* ([n 200 {U8}] [found? (some #t)] [(inner k) (+ k across 0)])
      (+ n (conv (inner steps)) (if (option/force found?) 1 0))]))
(println! (walk 7 "hi" (point: -3 1.5)))
L
for flags in -g "-g -c-lm"; do
  $LLRL $flags -o program main.llrl || exit 1
  gdb -nx -batch -ex "break -function '~/main:walk'" -ex run -ex 'print *point' -ex 'break main.llrl:8' \
    -ex continue -ex 'info locals' -ex delete -ex 'rbreak main.llrl:inner' -ex continue -ex 'info locals' \
    -ex up -ex 'print n' ./program >seen 2>&1
  grep -qi 'ptrace' seen && exit 77
  for wanted in '(steps=7, _label=..., point=0x' '{x = -3, y = 1.5}' 'n = 200' 'across = -3' \
    'found? = {tag = some, some = {_0 = true}}' '(k=7)' '$2 = 200'; do
    grep -qF "$wanted" seen || { echo "no '$wanted' with $flags in:"; cat seen; exit 1; }
  done
  ! grep -q 'n = -1' seen || { cat seen; exit 1; }
done
