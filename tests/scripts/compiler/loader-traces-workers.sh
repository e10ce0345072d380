# `LD_DEBUG` shows which LLVM is loaded, also where a worker loads it.
# llrl only
echo '(println! 1)' >main.llrl
for jobs in 1 2; do
  LD_DEBUG=libs $LLRL --no-cache -j$jobs -O --emit asm -o main.s main.llrl 2>trace || exit 1
  grep -q 'calling init: .*libLLVM' trace || { echo "with $jobs jobs the trace lacks LLVM"; exit 1; }
done
