# What a vector no longer holds can be collected: 400 MB pass through vectors that stay alive, and empty.
cat >main.llrl <<'L'
(let1 kept vector/empty
  (for _ (iterator/range 0 100 1)
    (let1 batch (vector (array/new 1 {U8} 4000000))
      (ignore (vector/pop! batch))
      (vector/push! batch kept)))
  (println! (vector/length kept)))
L
$LLRL -o prog main.llrl 2>err || { echo "the program does not build: $(head -n 1 err)"; exit 1; }
megabytes=$("$PEAK_MEGABYTES" ./prog) || { echo "the program failed"; exit 1; }
[ "$megabytes" -le 150 ] || { echo "the peak is $megabytes MB"; exit 1; }
