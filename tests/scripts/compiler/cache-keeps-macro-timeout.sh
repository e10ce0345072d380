# What a macro made without a time limit is not reused by a build that has one.
# llrl only
echo '(export one) (macro (one _) (ok (s:integer #f 1)))' >one.llrl
echo '(import "~/one" one) (println! (one))' >main.llrl
missed() { $LLRL --check --timings "$@" main.llrl 2>&1 | awk '/modules cached/ { print $3 - $1 }'; }
$LLRL --check --macro-timeout 0 main.llrl || exit 1
got="$(missed --macro-timeout 0) $(missed --macro-timeout 1)"
[ "$got" = '0 2' ] || { echo "with the same limit and with another, the modules redone are $got"; exit 1; }
