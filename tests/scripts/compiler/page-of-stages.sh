# `--emit html` writes one page with a function at each stage, whose rows know their line of the source.
# llrl only
cat >ünï.llrl <<'END'
(function (tag n) {(-> I32 String)}
  @let1 (scale m)
    (* m 77)
  (string "<script>x</script>" (scale n)))
(function (other) (println! (tag 1) (tag 2)))
(other)
END
fail() { echo "$1"; exit 1; }
column() { sed -n "/<button[^>]*>$1<\/button>/,/<\/section>/p" page.html; }
check() {
  flags=$1; shift
  $LLRL $flags --emit html --only tag -o page.html ünï.llrl || exit 1
  for stage in source resolved typed specialize closure-convert linearize compact escape "$@"; do
    # AArch64 multiplies only registers, and LLVM gives the load of a constant no line of its own.
    [ "$stage $(uname -m)" = "LLVM's code aarch64" ] && part=mul || part=77
    column "$stage" | grep -q 'data-line="ünï.llrl:3">.*'$part || fail "$stage has no $part from line 3"
  done
  column expanded | grep -q 'data-line="[^"]*ünï.llrl:3[^"]*">.*77' || fail "expanded has no 77 from line 3"
  grep -qF '&lt;script&gt;x' page.html && ! grep -qF '<script>x' page.html || fail "text is not escaped"
  ! column typed | grep -q other || fail "the page has another function"
  ! grep -qE '(src|href)=|@import|url\(' page.html || fail "the page needs another file"
}
check "" "chibi's code"
check -O inline thread spread keep-alive "LLVM IR" "LLVM's code"
column escape | grep -q 'class="[a-z ]*removed".*scale' || fail "the call that is inlined is not marked"
column inline | grep -q 'class="added"' || fail "what inlining added is not marked"
! column escape | grep -q 'class="added.*77' || fail "a row that did not change is marked"

$LLRL --emit html --only when -o page.html ünï.llrl || fail "a macro has no page"
column typed | grep -q 'macro when' && column "no code" | grep -q 'gets code if' || fail "the page of a macro"
echo '(builtin-op odd {(-> I32 I32)} "no.such") (odd 1)' >odd.llrl
$LLRL --emit html -o odd.html odd.llrl 2>said; [ $? = 1 ] && grep -q no.such said || fail "a late error is hidden"

{ cat ünï.llrl; yes ';' | head -n 4994; } >long.llrl
$LLRL --emit html -o page.html long.llrl && column typed | grep -q other || fail "a package at the limit"
echo ';' >>long.llrl
$LLRL --emit html -o long.html long.llrl 2>said
[ $? = 1 ] && [ ! -e long.html ] && grep -q '5001 lines' said && grep -q -e --only said || fail "past the limit"
$LLRL --emit html --only tag -o long.html long.llrl || fail "one function of a large package"
