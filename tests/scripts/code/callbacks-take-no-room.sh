# Closures that C is given, millions of times, leave no memory behind.
cat >main.llrl <<'L'
(import "std/memory" _)
(c-function qsort {(-> (Ptr I32) U64 U64 (-> (Ptr I32) (Ptr I32) I32) unit)} "qsort")
(let1 calls (ref 0)
  (for _ (iterator/range 0 3000000 1)
    (qsort (array/ptr (array 1 2)) 2 4 (^2 (set! calls (+ ~calls 1)) 0)))
  (assert (= ~calls 3000000)))
L
$LLRL -o program main.llrl || exit 1
peak=$("$PEAK_MEGABYTES" ./program) && [ "$peak" -lt 20 ] || { echo "$peak MB"; exit 1; }
