# A search takes little memory even where nearly each character leads to a new state of the DFA.
cat >main.llrl <<'END'
(import "std/regex" _)
(let* ([state (ref 1 {U64})]
       [(letter)
         (set! state (+ (* ~state 6364136223846793005) 1442695040888963407))
         (if (< ~state #x8000000000000000) #\a #\b)]
       [text (string/from-chars (array/new* letter 600000))])
  (assert (not (regex/matches? (regex/compile "a[ab]{30}c")! text))))
END
$LLRL -o program main.llrl && peak=$("$PEAK_MEGABYTES" ./program) || exit 1
[ "$peak" -lt 80 ] || { echo "the search took $peak MB"; exit 1; }
