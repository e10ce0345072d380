# After libm has changed, as between a host and a container, the cache gives what a fresh build does.
# llrl only
libm=$(ldd "$LLRL" | awk '$1 == "libm.so.6" { print $3 }')
printf '(c-function cube-root {(-> F64 F64)} "cbrt")\n(println! (cube-root 27.0))\n' >main.llrl
mkdir other # A libm that lacks the function.
LC_ALL=C sed 's/\x00cbrt\x00/\x00cbrX\x00/g' <"$libm" >other/libm.so.6
# A compiler whose own path to its libraries comes first never loads that one.
LD_LIBRARY_PATH=$PWD/other ldd "$LLRL" | grep -q other/libm || exit 77
sleep 0.2 # Files as young as the build get no receipt.
unset LLRL_VERIFY
$LLRL -o prog main.llrl || { echo "the program does not build"; exit 1; }
LD_LIBRARY_PATH=$PWD/other $LLRL -o prog main.llrl 2>&1 | grep -q '`cbrt` does not exist' ||
  { echo "the build with the other libm kept the old executable"; exit 1; }
