# After every instruction of calls and tail calls with arguments on the stack, gdb finds the caller and its variables.
# llrl only
cat >main.llrl <<'L'
(type-alias Ten (: U64 U64 U64 U64 U64 U64 U64 U64 U64 U64))
(function (narrow n) {(-> U64 Ten)} (: n n n n n n n n n (+ n 1)))
(function (wide a _b _c _d _e _f _g _h i) {(-> U64 U64 U64 U64 U64 U64 U64 U64 U64 Ten)} (narrow (+ a i)))
(function (middle a b c d e f g) {(-> U64 U64 U64 U64 U64 U64 U64 Ten)} (wide a b c d e f g 8 9))
(function (capturing a b c d e f g) {(-> U64 U64 U64 U64 U64 U64 U64 (-> Ten))}
  (lambda () (middle a b c d e f g)))
(function (inner closure) {(-> (-> Ten) Ten)} (closure))
(function (outer mark closure) {(-> U64 (-> Ten) U64)}
  (with1 (: _ _ _ _ _ _ _ _ _ (let last)) (inner closure) (+ last mark)))
(println! (outer 4200 (capturing 1 2 3 4 5 6 7)))
L
$LLRL -g -o program main.llrl || exit 1
[ "$(./program)" = 4211 ] || { echo "printed $(./program)"; exit 1; }
cat >commands <<'G'
break -function '~/main:inner'
run
up
set $resume = $pc
down
while $pc != $resume
  echo STEP\n
  backtrace 2
  stepi
end
echo END\n
G
gdb -nx -batch -x commands ./program >seen 2>&1
grep -qi 'ptrace' seen && exit 77
steps=$(grep -c '^STEP' seen)
callers=$(sed -n '/^STEP/,$p' seen | grep -c '^#1 .*outer (mark=4200')
grep -q '^END' seen && grep -q '^#0 .*narrow' seen && [ "$steps" = "$callers" ] || { cat seen; exit 1; }
