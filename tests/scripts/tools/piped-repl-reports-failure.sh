# A piped REPL goes on after an input that fails, and then exits with 1.
# llrl only
expect() { # STATUS INPUT
  said=$(printf '%s\n' '(import "std/system" exit!)' "$2" '(+ 1 2)' "${3-}" | $LLRL repl 2>/dev/null)
  status=$?
  [ $status = "$1" ] && [ "$said" = '3 {I32}' ] || { echo "after $2: status $status, and $said"; exit 1; }
}
expect 0 '(ignore 1)'
expect 0 '(exit! 0) {unit}'
expect 1 '(exit! 3) {unit}'
expect 1 '(/ 1 0)'
expect 1 '(/ 1 0)' :quit
expect 1 'unknown'
expect 1 ':unknown'
expect 1 ')'
