# A test passes up errors of several types, and shows each in its debug form if it has one.
# llrl only
cat >main.llrl <<'END'
(import "std/test" test)
(data Plain plain)
(instance Display.Plain (Display Plain) (function (display! out _) (display! out "plain form")))
(derive (DebugDisplay) data Derived derived)
(function (fail-if condition error) (if condition (err error) (ok unit)))
($for [$name $step] (["first" 1] ["second" 2] ["third" 3] ["none" 4])
  (test $name
    (display! text/empty "nothing decides this error type")!
    (fail-if (= $step 1) plain)!
    (fail-if (= $step 2) derived)!
    (fail-if (= $step 3) "text")!))
END
said=$($LLRL test main.llrl 2>&1 | grep 'error in\|passed')
[ "$said" = '     | error in "first": plain form
     | error in "second": derived
     | error in "third": "text"
1 passed, 3 failed' ] || { echo "$said"; exit 1; }

# A literal in an error takes its type from the other errors, if it can.
cat >main.llrl <<'END'
(import "std/test" test)
(function passes {(Result unit U64)} (ok unit))
(test "before" (when #t (err 5000000000)!) passes !)
(test "after" passes ! (return (err 5000000001)))
(test "inside" (ok unit) {(Result unit (Option U64))} ! (err (some 5000000002))!)
(test "float" passes ! (err 1.5)!)
(test "text" (when #f (err "text")!) (err 7)!)
END
said=$($LLRL test main.llrl 2>&1 | grep 'error in\|passed,')
[ "$said" = '     | error in "before": 5000000000
     | error in "after": 5000000001
     | error in "inside": (some 5000000002)
     | error in "float": 1.5
     | error in "text": 7
0 passed, 5 failed' ] || { echo "$said"; exit 1; }
