# A program still builds, with the same meaning, after its libraries have gained the names it uses.
mkdir first second
echo '(export _) (function one "first")' > first/prelude.llrl
echo '(export _) (function two "second") (function json/max-depth "second")' > second/prelude.llrl
echo '(export three) (function three "package")' > own.llrl
cat > main.llrl <<'X1'
(import "second" two)
(import "first" _)
(import "second" json/_)
(import "std/json" _)
(import "~/own" _)
(function four "declared")
(println! one " " two " " three " " four " " json/max-depth)
X1
check() {
  got=$($LLRL -p first:first -p second:second main.llrl) || exit 1
  [ "$got" = 'first second package declared second' ] || { echo "$1: $got"; exit 1; }
}
check before
echo '(function two 2) (function three 3) (function four 4)' >> first/prelude.llrl
check after
