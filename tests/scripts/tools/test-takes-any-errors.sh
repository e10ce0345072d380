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
