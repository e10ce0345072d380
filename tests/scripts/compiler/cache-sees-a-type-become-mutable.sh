# When a private type two modules away becomes mutable, a cached module learns that it is no longer shareable.
# llrl only
state() { printf '%s\n' '(export State state/new)' "(record Inner [count U64 $1])" '(data State (state: Inner))' \
  '(function (state/new) {(-> State)} (state: (inner: 0)))' >state.llrl; }
cat >job.llrl <<'E2'
(import "~/state" _)
(export job/new)
(data Job (job: State))
(function (job/new) {(-> Job)} (job: (state/new)))
E2
cat >shares.llrl <<'E2'
(import "std/share" _)
(import "~/job" _)
(let1 job (job/new) (shared (^0 job)))
E2
cat >asks.llrl <<'E2'
(import "~/job" _)
(builtin-op shareable? {(forall A) (-> A Bool)} "shareable")
(function (ask value) (shareable? value))
(println! (ask (job/new)))
E2
answers() { echo $($LLRL asks.llrl) $($LLRL -O asks.llrl); }

state ''
$LLRL -o shares shares.llrl || { echo "an immutable type was refused"; exit 1; }
got=$(answers); [ "$got" = '#t #t' ] || { echo "an immutable type gave '$got'"; exit 1; }
state :mutable
$LLRL -o shares shares.llrl 2>errors
[ $? = 1 ] && grep -q 'error\[share\]: `job`' errors || { echo "a mutable type was not refused:"; cat errors; exit 1; }
got=$(answers); [ "$got" = '#f #f' ] || { echo "a mutable type gave '$got'"; exit 1; }
