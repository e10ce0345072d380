# --timings names the macro and the C function that keep a module out of the cache.
# llrl only
echo '(export pid one) (c-function getpid {(-> I32)} "getpid")
(macro (pid _) (ok (s:integer #f (conv (getpid))))) (macro (one _) (ok (s:integer #f 1)))' >made.llrl
echo '(import "~/made" _) (println! (pid) (pid) (one))' >main.llrl
got=$($LLRL --check --timings main.llrl 2>&1 | grep 'not cached')
[ "$got" = '  callers of `pid` are not cached: it can reach the C function `getpid`' ] ||
  { echo "it says: $got"; exit 1; }
