# A program past a limit on copies is refused alike by each back end, and whatever the cache holds.
# llrl only
refused() { # MESSAGE FILE
  $LLRL -b llvm -o app "$2" 2>llvm.log
  grep -q "$1" llvm.log || { echo "$2 with LLVM: $(head -n 1 llvm.log)"; exit 1; }
  $LLRL -o app "$2" 2>chibi.log
  cmp -s llvm.log chibi.log || { echo "$2 with chibi: $(head -n 1 chibi.log)"; exit 1; }
}
export LLRL_VERIFY=

# Each `g` needs 256 copies of `f2`, and is compiled apart from most others.
copies() {
  echo "(export _) $(for i in {0..15}; do echo "(data (W$i A) w$i)"; done)"
  for f in 0 1; do
    echo "(function (f$f _x) {(forall A) (-> A unit)}"
    for i in {0..15}; do echo "  (f$((f + 1)) w$i {(W$i A)})"; done
    echo ")"
  done
  echo '(function (f2 _x) {(forall A) (-> A unit)} unit)'
  for i in {0..78}; do echo "(data T$i t$i) (function (g$i) {(-> unit)} (f0 t$i) (g$((i + 1))))"; done
  echo '(function (g79) {(-> unit)} unit)'
}
copies >copies.llrl
echo '(import "~/copies" _) (g1)' >main.llrl
$LLRL -o app main.llrl || { echo "19,968 copies are refused"; exit 1; }
echo '(import "~/copies" _) (g0)' >main.llrl
refused 'more than 20000 copies of `f2`' main.llrl

# `call` needs itself at a new type through each instance.
{
  echo '(export _) (class (Step A) (function (step x) {(-> A I32)}))'
  echo '(function (call x) {(forall A) (-> A I32) (where (Step A))} (+ 1 (step x)))'
  for i in {0..299}; do
    echo "(data T$i t$i) (instance Step.T$i (Step T$i) (function (step _) (g$((i + 1)))))"
    echo "(function (g$i) {(-> I32)} (call t$i))"
  done
  echo '(function (g300) {(-> I32)} 0)'
} >chain.llrl
echo '(import "~/chain" _) (println! (g100))' >main.llrl
[ "$($LLRL main.llrl)" = 200 ] || { echo "a chain of 200 is refused"; exit 1; }
echo '(import "~/chain" _) (println! (g0))' >main.llrl
refused 'the specialisation of `call` never ends' main.llrl
