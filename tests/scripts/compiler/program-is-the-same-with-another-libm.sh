# Our linker takes nothing from this machine's libraries, so any machine builds the same program.
# llrl only
libm=$(ldd "$LLRL" | awk '$1 == "libm.so.6" { print $3 }')
[ -n "$libm" ] || { echo "the compiler loads no libm"; exit 1; }
printf '(c-function cube-root {(-> F64 F64)} "cbrt")\n(println! (cube-root 8.0))\n' >main.llrl
mkdir other # A libm that lacks the function.
LC_ALL=C sed 's/\x00cbrt\x00/\x00cbrX\x00/g' <"$libm" >other/libm.so.6
# A compiler whose own path to its libraries comes first never loads that one.
LD_LIBRARY_PATH=$PWD/other ldd "$LLRL" | grep -q other/libm || exit 77
$LLRL --no-cache -o here main.llrl &&
  LD_LIBRARY_PATH=$PWD/other $LLRL --no-cache -o there main.llrl &&
  cmp here there && [ "$(./there)" = "$(echo '(println! 2.0)' >two.llrl && $LLRL two.llrl)" ]
