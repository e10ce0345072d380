# Where packages want different commits of one name, the root's own dependency settles it.
# llrl only
. "$HERE/versions.bash"
one=$(release geo 1) two=$(release geo 2) three=$(release geo 3)
for case in "left $one" "right $two"; do
  read -r name commit <<<"$case"
  mkdir "../$name"
  echo "(package $name (dependency geo (git \"$top/geo\" \"$commit\")))" >"../$name/llrl.package"
  echo '(import "geo" version) (export seen) (function seen {I32} version)' >"../$name/lib.llrl"
  release "$name" 0
  $LLRL add "$name" "../$name"
done
echo '(import "left/lib" [left seen]) (import "right/lib" seen) (println! left seen)' >main.llrl
fails 'two packages want different commits of `geo`' run
fails '`llrl add geo URL TAG`' run
[ "$($LLRL run -p geo:../geo)" = 33 ]

$LLRL add geo ../geo "$two"
rm -r .dependencies
[ "$($LLRL run)" = 22 ]
[ ! -e ".dependencies/$one" ]

# A fetched package, as an editor opens it, goes by the same choice.
$LLRL build --root "$PWD/.dependencies/$(git -C ../left rev-parse HEAD)"
[ ! -e ".dependencies/$one" ]

# A build has the commit that its tests have.
$LLRL add --test geo ../geo
[ "$($LLRL run)" = 33 ]
sed -i '$s|(test-dependency.*|(dependency geo (path "../geo")))|' llrl.package
release geo 4
[ "$($LLRL run)" = 44 ]

echo "(package app (dependency geo (git \"../geo\" \"$one\")) (dependency geo (git \"../geo\" \"$three\")))" >llrl.package
fails 'two different packages are named `geo`' run
fails '`-p geo:DIR` stands in' run
