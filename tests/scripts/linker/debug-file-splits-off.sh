# `objcopy` splits off a debug file without complaint, and gdb finds that by the build id.
# llrl only
printf '(function (greet) (println! "hi"))\n(greet)\n' >main.llrl
$LLRL -g -o program main.llrl || exit 1
id=$(readelf -n program | sed -n 's/.*Build ID: //p')
mkdir -p "debug/.build-id/${id:0:2}"
objcopy --only-keep-debug program "debug/.build-id/${id:0:2}/${id:2}.debug" 2>said && strip program 2>>said
[ $? = 0 ] && [ ! -s said ] || { cat said; exit 1; }
gdb -nx -batch -iex "set debug-file-directory $PWD/debug" -ex 'info line main.llrl:1' program >said 2>&1
grep -q '^Line 1 of "main.llrl"' said || { cat said; exit 1; }
