# Two functions stay apart even where module and name join to the same text.
echo '(export area) (function (area) {(-> I32)} 1)' >shape:box.llrl
echo '(export box:area) (function (box:area) {(-> I32)} 2)' >shape.llrl
echo '(import "~/shape:box" _) (import "~/shape" _) (println! (area) " " (box:area))' >main.llrl
got=$($LLRL main.llrl)
[ "$got" = '1 2' ] || { echo "it prints $got"; exit 1; }
