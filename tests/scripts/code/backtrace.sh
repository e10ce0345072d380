# A panic names LLRL_BACKTRACE, and with it the llrl functions, through C too, and with -g their lines.
mkdir lib
cat >lib/divide.llrl <<'L'
(export innermost)
(function (innermost n)
  (+ 1 (/ 1 n)))
L
cat >main.llrl <<'L'
(import "std/memory" _)
(import "~/lib/divide" _)
(c-function qsort {(-> (Ptr I32) U64 U64 (-> (Ptr I32) (Ptr I32) I32) unit)} "qsort")
(function (order a _b) {(-> (Ptr I32) (Ptr I32) I32)}
  (+ 1 (innermost (ptr/load a))))
(qsort (array/ptr (array 0 0)) 2 4 order)
L
for flags in "" -g "-g -c-lm"; do
  $LLRL $flags -o program main.llrl || exit 1
  ./program 2>plain
  grep -q 'LLRL_BACKTRACE=1' plain && ! grep -q order plain || { cat plain; exit 1; }
  LLRL_BACKTRACE=1 ./program 2>err
  wanted='~/lib/divide:innermost<I32[^#]*>  ~/main:order  .*top-level-1$'
  [ -n "$flags" ] && wanted='innermost<.*> at lib/divide.llrl:3  ~/main:order at main.llrl:5  .* at main.llrl:6$'
  # With -O, functions melt into their callers.
  [[ $LLRL == *-O ]] && wanted='~/main:order'
  tr -d '\n' <err | grep -q "$wanted" || { echo "with '$flags':"; cat err; exit 1; }
done
