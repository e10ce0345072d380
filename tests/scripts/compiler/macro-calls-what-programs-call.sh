# A macro can call the C functions that a program can: those of `-c` too, and no others.
cat >fold.llrl <<'X'
(export folded)
(c-function triple {(-> I32 I32)} "triple")
(c-function crc32 {(-> I32)} "crc32")
(c-function at-fork {(-> U64 U64 U64 I32)} "pthread_atfork")
(c-function at-exit {(-> U64 I32)} "atexit")
(macro (folded _call)
  (when (> (triple 0) 0) (ignore (at-exit 0))) ; It is only linked.
  (ok (s:string (string (triple 14) " " (crc32) " " (at-fork 0 0 0)))))
X
echo '(import "~/fold" folded) (println! (folded))' >main.llrl
echo 'int triple(int n) { return 3 * n; }' | cc -shared -fPIC -x c -o libtriple.so - || exit 1
# LLVM brings zlib, and so another `crc32`, into stage 0.
own() { echo "void *GC_malloc(unsigned long); int crc32(void) { return GC_malloc(8) ? $1 : 0; }" >own.c; }
for value in 5 6; do
  own $value
  got=$(LD_LIBRARY_PATH=$PWD $LLRL -c-L. -c-ltriple -cown.c main.llrl)
  [ "$got" = "42 $value 0" ] || { echo "the macro gives '$got'"; exit 1; }
done
$LLRL --check -c-L. -c-ltriple main.llrl 2>&1 | grep -q 'needs the C function `crc32`' ||
  { echo "a macro reaches a library that the program is not linked with"; exit 1; }
