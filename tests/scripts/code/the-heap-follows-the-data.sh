# A program that keeps little needs little, and a vector gives back the storage that it has outgrown.
echo '(for n (iterator/range 0 3000000 1) (string n))' >small.llrl
echo '(let1 all vector/empty (for n (iterator/range 0 30000000 1) (vector/push! n {I64} all)))' >large.llrl
for pair in small:8 large:300; do
  $LLRL -o program ${pair%:*}.llrl || exit 1
  peak=$("$PEAK_MEGABYTES" ./program)
  [ "$peak" -le ${pair#*:} ] || { echo "${pair%:*} took $peak MB"; exit 1; }
done
