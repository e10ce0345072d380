# `--emit expanded` and `--emit resolved` show each module that only a later pass rejects.
cat >typo.llrl <<'END'
(function (alpha n) (when n (misspelt n)))
END
cat >mistyped.llrl <<'END'
(export beta)
(function (beta n) {(-> I32 Bool)} (gamma n))
(function (gamma n) {(-> I32 I32)} n)
END
echo '(export delta) (function (delta) 1)' >sound.llrl
echo '(import "~/mistyped" _) (import "~/sound" _) (beta (delta))' >main.llrl
echo '(function (epsilon) (when))' >unexpanded.llrl
fail() { echo "$1"; cat said dump; exit 1; }
rejects() {
  code=$1; shift
  $LLRL "$@" >dump 2>said
  [ $? = 1 ] && [ "$(grep '^error' said | cut -d: -f1)" = "error[$code]" ] || fail "$*: not one error[$code]"
}

rejects unresolved --emit expanded typo.llrl
grep -q 'misspelt n' dump && ! grep -q '(when' dump || fail "no expansion"
rejects type --emit resolved main.llrl
[ "$(grep '^; module' dump | tr '\n' ' ')" = '; module ~/mistyped ; module ~/sound ' ] || fail "the modules"
rejects type --emit resolved --only beta main.llrl
grep -q '^function beta' dump && grep -q ' gamma' dump && ! grep -q delta dump || fail "only beta"

rejects macro --emit expanded unexpanded.llrl; [ ! -s dump ] || fail "a module that did not expand"
rejects unresolved --emit resolved typo.llrl; [ ! -s dump ] || fail "a module that did not resolve"
rejects type --emit typed main.llrl; [ ! -s dump ] || fail "a module that has no types"
rejects type --emit resolved -o partial main.llrl; [ ! -e partial ] || fail "a partial file"
