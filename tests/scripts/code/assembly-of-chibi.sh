# Without -O, `--emit asm` shows chibi's code, with the instructions that the object file has.
# llrl only
case $(uname -m) in
  x86_64) multiply=imul address='leaq *"cubed: "(%rip)' call=callq jump='j[a-z]*' ;;
  aarch64) multiply=mul address='adrp *x[0-9]*, "cubed: "' call=bl jump='b\|b\.[a-z]*' ;;
esac
cat >main.llrl <<'END'
(function (cube n) {(-> I64 I64)} (if (< n 0) (cube (- n)) (* n n n)))
(function (twice f x) (f (f x)))
(println! "cubed: " (twice (^1 (cube (+ %1 1))) 3))
END
$LLRL --emit asm main.llrl >chibi.s && $LLRL --emit obj -o main.o main.llrl || exit 1
$LLRL -b llvm --emit asm main.llrl | grep -q '\.cfi_startproc' || { echo "-b llvm is not LLVM's"; exit 1; }
$LLRL --emit asm --only cube main.llrl >cube.s || exit 1
for part in '^~/main:cube:$' '# main.llrl:1$' $multiply; do
  grep -q "$part" cube.s || { echo "no $part"; cat cube.s; exit 1; }
done
grep -q "$address" chibi.s && grep -q "$call *llrt_" chibi.s || { echo "no names"; exit 1; }

# Each jump has the same offset and target as for binutils, counted from the function's start.
start=$((16#$(nm main.o | sed -n 's| . ~/main:cube$||p')))
first=$((16#$(sed -n '/^~\/main:cube:$/,$s/^ *\([0-9a-f]*\):  .*/\1/p' cube.s | head -n 1)))
objdump -d --no-show-raw-insn --disassemble='~/main:cube' main.o |
  sed -n 's/^ *\([0-9a-f]*\):\t\('"$jump"'\)\s\+\([0-9a-f]*\) .*/\1 \3/p' |
  while read -r at to; do printf '%x %x\n' $((16#$at - start + first)) $((16#$to - start + first)); done >theirs
sed -n '/^~\/main:cube:$/,$s/^ *\([0-9a-f]*\):  \('"$jump"'\) \+\([0-9a-f]*\)$/\1 \3/p' cube.s >ours
[ -s ours ] && diff theirs ours
