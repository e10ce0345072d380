# What a macro has computed with one libm is not taken from the cache by a build with another.
# llrl only
cat >fold.llrl <<'X'
(import "std/math" _)
(export folded)
(macro (folded _) (ok (s:string (string (sin 0.0)))))
X
echo '(import "~/fold" folded) (println! (folded))' >main.llrl
sleep 0.2 # Files as young as the build never count as up to date.
$LLRL -o prog main.llrl && [ "$(./prog)" = 0 ] || { echo "the first build fails"; exit 1; }

mkdir other
cp "$(ldd "$LLRL" | awk '$1 == "libm.so.6" { print $3 }')" other
export LD_LIBRARY_PATH=$PWD/other
# A compiler whose own path to its libraries comes first never loads that one.
ldd "$LLRL" | grep -q other/libm || exit 77
$LLRL --timings -o prog main.llrl 2>&1 | grep ' 0 of [0-9]* modules cached'
