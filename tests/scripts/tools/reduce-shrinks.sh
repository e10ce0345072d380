# `llrl reduce` prints a small program on which the command succeeds, and leaves its input alone.
# llrl only
for i in $(seq 40); do
  printf '; Number %s.\r\n(function (f%s n) {(-> I32 I32)}\r\n  @let1 m (+ n %s)\r\n  (* m m))\r\n' $i $i $i
done > big.llrl
echo '(println! (f1 2)) (println! (f9 (+ 1 (/ (f2 1) (- (f3 0) 9))))) (println! (f7 3))' >> big.llrl
cp big.llrl before
$LLRL reduce big.llrl -- sh -c '$0 "$1" 2>&1 | grep -q "division by zero"' "$LLRL" > small.llrl || exit 1
cmp big.llrl before || exit 1
[ "$(cat small.llrl)" = '(/ 0)' ] || { cat small.llrl; exit 1; }

# The runs grow with the logarithm of what can go.
seq 20000 | sed 's/.*/(item & [a b])/' > long.llrl
said=$($LLRL reduce long.llrl -- grep -q 'item 12345 ' 2>&1 > small.llrl) || exit 1
runs=${said##* in }
[ "$(wc -c < small.llrl)" -lt 20 ] && [ "${runs% runs}" -lt 100 ] || { echo "$said"; cat small.llrl; exit 1; }

# A comment stays if the command needs it.
printf '; one\n(a b)\n;; keep\n(c d) ; two\n' > comments.llrl
[ "$($LLRL reduce comments.llrl -- grep -q '^;; keep')" = ';; keep' ]
