# Only a package's own tests fetch and see its test dependencies.
# llrl only
. "$HERE/versions.bash"
kit=$(release kit 7) probe=$(release probe 8)
mkdir ../geo ../plain
echo "(package geo (test-dependency probe (git \"$top/probe\" \"$probe\")))" >../geo/llrl.package
cat >../geo/lib.llrl <<'END'
(import "std/test" _)
($when ($feature "test") (import "probe" version))
(export side)
(function side {I32} 3)
(test "version" (assert (= version 8)))
END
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
$LLRL test | grep -qx '1 passed, 0 failed'
[ ! -e ".dependencies/$probe" ]
(cd ../geo && $LLRL test) | grep -qx '1 passed, 0 failed'
echo '(import "kit" version) (println! version)' >main.llrl
fails 'a `test-dependency` is' run

# The feature holds in a dependency until that has a test dependency, whatever the cache has seen.
echo '(package app (dependency plain (path "../plain")))' >llrl.package
echo '(export tested?) (function tested? {Bool} ($feature "test"))' >../plain/prelude.llrl
echo '(import "plain" tested?) (println! tested?)' >main.llrl
touch -d '1 minute ago' main.llrl ../plain/prelude.llrl
[ "$($LLRL run -f test)" = '#t' ]
echo '(package plain (test-dependency gone (path "../gone")))' >../plain/llrl.package
[ "$($LLRL run -f test)" = '#f' ]
