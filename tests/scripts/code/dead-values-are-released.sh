# A value that will not be read again does not keep its memory, with or without -O.
cat >main.llrl <<'L'
(function (make n) {(-> U64 (Array U8))} (array/new 1 n))
(function (descend depth) {(-> U64 U64)}
  (if (= depth 0)
    0
    (let1 size (array/length (make 16000000))
      (+ size (descend (- depth 1))))))
(println! (descend 30))
L
$LLRL -o prog main.llrl 2>err || { echo "the program does not build: $(head -n 1 err)"; exit 1; }
megabytes=$("$PEAK_MEGABYTES" ./prog) || { echo "the program failed"; exit 1; }
[ "$megabytes" -le 200 ] || { echo "30 blocks of 16 MB, one alive at a time, peak at $megabytes MB"; exit 1; }
