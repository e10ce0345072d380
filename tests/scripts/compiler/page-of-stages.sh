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
    column "$stage" | grep -q 'data-line="ünï.llrl:3">.*77' || fail "$stage has no 77 from line 3"
  done
  column expanded | grep -q 'data-line="[^"]*ünï.llrl:3[^"]*">.*77' || fail "expanded has no 77 from line 3"
  grep -qF '&lt;script&gt;x' page.html && ! grep -qF '<script>x' page.html || fail "text is not escaped"
  ! column typed | grep -q other || fail "the page has another function"
  ! grep -qE '(src|href)=|@import|url\(' page.html || fail "the page needs another file"
}
check "" "chibi's code"
check -O inline thread spread "LLVM IR" "LLVM's code"
column escape | grep -q 'class="[a-z ]*removed".*scale' || fail "the call that is inlined is not marked"
column inline | grep -q 'class="added"' || fail "what inlining added is not marked"
! column escape | grep -q 'class="added.*77' || fail "a row that did not change is marked"
