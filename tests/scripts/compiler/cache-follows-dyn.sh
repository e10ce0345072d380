# A cached build sees each edit of an instance, a class or a conversion that only a `Dyn` or a `!` uses.
# llrl only
cat >base.llrl <<'END'
(export Named name-of)
(class (Named A)
  ; room
  (function (name-of value) {(-> A String)}))
END
cat >shape.llrl <<'END'
(import "~/base" _)
(export Shape area name-of)
(class (Shape A) (where (Named A)) (function (area shape) {(-> A I32)}))
END
cat >names.llrl <<'END'
(import "~/base" _)
(export Named.I32)
(instance Named.I32 (Named I32) (function (name-of _) "square"))
END
cat >square.llrl <<'END'
(import "~/names" Named.I32)
(import "~/shape" _)
(export Shape.I32)
(instance Shape.I32 (Shape I32) (function (area side) (* side side)))
END
cat >fault.llrl <<'END'
(import "std/error" FromError)
(export Fault fault FromError.Fault)
(data Fault (fault I32))
(instance FromError.Fault (FromError Fault I32) (function (from-error code) (fault (+ code 1))))
END
cat >show.llrl <<'END'
(import "~/fault" Fault)
(import "~/shape" _)
(export show fail)
(function (show shape) {(-> (Dyn Shape) String)} (string (name-of shape) " " (area shape)))
(function (fail) {(-> (Result unit Fault))} (ok (err 10)!))
END
cat >main.llrl <<'END'
(import "~/fault" fault)
(import "~/show" _)
(import "~/square" Shape.I32)
(when-match1 (err (fault (let code))) (fail) (println! (show (dyn 3)) " " code))
END
expect() {
  for flags in '' -O; do
    $LLRL --deny-warnings $flags -o app main.llrl || exit 1
    [ "$(./app)" = "$1" ] || { echo "with '$flags': $(./app), and not $1"; exit 1; }
  done
}
expect 'square 9 11'
sed -i 's/"square"/"tile"/' names.llrl
expect 'tile 9 11'
sed -i 's/(\* side side)/(+ side side)/' square.llrl
expect 'tile 6 11'
sed -i 's/; room/(function (rank _) {(-> A String)} "moves the others in the table")/' base.llrl
expect 'tile 6 11'
sed -i 's/(+ code 1)/(+ code 2)/' fault.llrl
expect 'tile 6 12'
