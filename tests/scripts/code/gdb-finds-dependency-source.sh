# With -g, gdb started in the root of the package lists the source of a dependency, wherever that is.
# With -O, none of its code is left.
command -v gdb >/dev/null || exit 77
mkdir -p deps/shapes app/below
printf '(export twice)\n(function (twice n) {(-> I32 I32)}\n  (* n 2)) ; the-marker\n' >deps/shapes/lib.llrl
printf '(import "geo/lib" twice)\n(println! (twice 4))\n' >app/main.llrl
lists() {
  (cd app && gdb -q -nx -batch -ex 'list lib.llrl:3' ./program 2>&1) >log
  grep -q the-marker log || { echo "$1: $(cat log)"; exit 1; }
}
(cd app && $LLRL -g -p geo:../deps/shapes -o program main.llrl) || exit 1
lists "a relative path"
$LLRL -g --root app -p "geo:$PWD/deps/shapes" -o other app/main.llrl || exit 1
cmp app/program other || { echo "the way in which the folders are named changes the program"; exit 1; }
mv deps/shapes app/below/moved
(cd app && $LLRL -g -p geo:below/moved -o program main.llrl) || exit 1
lists "after a move"
