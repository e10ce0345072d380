# The REPL keeps and shows a `Dyn` and an `Error`.
# llrl only
said=$($LLRL repl 2>&1 <<'END'
(import "std/error" _)
(class (Shape A) (function (area shape) {(-> A F64)}))
(instance Shape.F64 (Shape F64) (function (area side) (* side side)))
(define shapes {(Array (Dyn Shape))} (array (dyn 2.0)))
shapes
(area (get shapes[0]))
(some (dyn "debug")) {(Option (Dyn DebugDisplay))}
(dyn "plain") {(Dyn Display)}
(error/context "step" (err 1) {(Result unit I32)})
END
)
[ "$(tail -n 5 <<<"$said")" = '(array <Shape>) {(Array (Dyn Shape))}
4 {F64}
(some "debug") {(Option (Dyn DebugDisplay))}
plain {(Dyn Display)}
(err (error/new "step: 1")) {(Result unit Error)}' ] || { echo "$said"; exit 1; }
