# `llrl reduce` removes the functions and parameters that only lead to a fault.
# llrl only
cat >main.llrl <<'END'
(function (middle label count) {(-> String I32 I32)}
  @let1 width (string/length label)
  (share count (conv width)))
(function (share total parts) (/ total parts))
(function (outer label) (middle label 12))
(println! (outer ""))
END
$LLRL reduce main.llrl -- sh -c '"$0" "$1" 2>&1 | grep -q "division by zero"' "$LLRL" >small.llrl 2>said ||
  { cat said; exit 1; }
! grep -q function small.llrl && [ "$(wc -c <small.llrl)" -lt 40 ] || { cat small.llrl; exit 1; }
$LLRL small.llrl 2>&1 | grep -q "division by zero"
