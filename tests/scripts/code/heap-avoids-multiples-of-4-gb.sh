# No array lies across a multiple of 4 GB, where a half-overwritten pointer would keep it alive.
# llrl only
cat >main.llrl <<'END'
(import "std/memory" reinterpret)
(function four-gb {U64} 4294967296)

; The arrays span two such multiples. Their pages stay untouched, so they take little memory.
(let1 kept vector/empty
  (for _ (iterator/range 0 36 1)
    (vector/push! (array/unsafe-alloc-uninitialized 250000000) {(Array U8)} kept))
  (for bytes kept
    @let* ([start (reinterpret (array/ptr bytes))] [end (+ start (array/length bytes))])
    (when (ne? (/ start four-gb) (/ end four-gb)) (println! "an array from " start " to " end)))
  (println! (vector/length kept) " arrays"))
END
$LLRL -o program main.llrl || exit 1
got=$(./program 2>&1)
[ "$got" = "36 arrays" ] || { echo "$got"; exit 1; }
