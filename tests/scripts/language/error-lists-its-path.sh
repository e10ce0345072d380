# With LLRL_BACKTRACE=1, an `Error` that ends the program lists each `!` that it passed.
cat >main.llrl <<'END'
(import "std/error" _)
(function (inner) {(-> (Result unit Error))}
  (ok (err 42)!))
(function (inferred)
  (ok (inner)!))
(function (outer) {(-> (Result unit Error))}
  (ok (error/context "working" (inferred))!))
(outer)!
END
$LLRL -o app main.llrl || exit 1
expect() { # SETTING TEXT
  said=$(LLRL_BACKTRACE=$1 ./app 2>&1)
  status=$?
  [ $status = 1 ] && [ "$said" = "$2" ] || { echo "with '$1': status $status, and $said"; exit 1; }
}
expect '' 'working: 42'
expect 0 'working: 42'
expect 1 'working: 42
the error was passed up at:
  main.llrl:3
  main.llrl:5
  main.llrl:7
  main.llrl:8'
