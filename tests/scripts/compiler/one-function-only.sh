# `--only NAME` limits each dump to that function, its copies and its local functions.
cat >main.llrl <<'END'
(function (alpha n) (let1 (inner m) (* m n) (inner n)))
(function (alpha<2 n) {(-> I32 I32)} (+ n 5))
(function (_unused) 1)
(alpha<2 (alpha 1))
(alpha 1.5)
END
dump() { $LLRL "$@" main.llrl >dump 2>said; }
fail() { echo "$1"; cat said dump; exit 1; }
for words in read expanded resolved types typed lowered llvm-ir asm; do
  dump --emit $words --only alpha && grep -q alpha dump && ! grep -q 'alpha<2' dump || fail "$words"
done
dump --dump-after linearize --only '~/main:alpha' && [ "$(grep -c '^function' dump)" = 4 ] ||
  fail "two copies, each with its local function"
dump --emit typed --only vector/push! && grep -qx '; module std/vector' dump || fail "a name of std"

dump --emit lowered --only alpah; [ $? = 1 ] && grep -q 'did you mean `alpha`' said || fail "a typo"
dump --emit read --only alpah; [ $? = 1 ] && grep -q 'did you mean `alpha`' said || fail "a typo in read"
dump --emit lowered --only _unused; [ $? = 1 ] && grep -q 'has no code' said || fail "an unused function"
dump --only alpha; [ $? = 1 ] && grep -q 'needs `--emit`' said || fail "no dump"
