# Only tests fetch and see a test dependency, also one that a dependency has.
# llrl only
. "$HERE/versions.bash"
kit=$(release kit 7) probe=$(release probe 8)
mkdir ../geo
echo "(package geo (test-dependency probe (git \"$top/probe\" \"$probe\")))" >../geo/llrl.package
echo '(export side) (function side {I32} 3) ($when ($feature "test") (import "probe" version))' >../geo/lib.llrl
geo=$(release geo 1)
$LLRL add geo ../geo
$LLRL add --test kit ../kit
holds "(package app\n  (dependency geo (git \"../geo\" \"$geo\"))\n  (test-dependency kit (git \"../kit\" \"$kit\")))\n"
cat >main.llrl <<'END'
(import "geo/lib" side)
(import "std/test" _)
($when ($feature "test") (import "kit" version))
(println! side)
(test "sum" (assert (= (+ side version) 10)))
END
rm -r .dependencies
[ "$($LLRL run)" = 3 ]
[ ! -e ".dependencies/$kit" ]
[ ! -e ".dependencies/$probe" ]
$LLRL test | grep -qx '1 passed, 0 failed'
echo '(import "kit" version) (println! version)' >main.llrl
fails 'error[import]' run
