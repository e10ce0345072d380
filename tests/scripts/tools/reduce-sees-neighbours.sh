# In `llrl reduce`, a candidate finds what its file finds, and the command leaves nothing behind.
# llrl only
mkdir -p tmp work/app work/lib
export TMPDIR=$PWD/tmp
echo '(export answer) (function answer {I32} 42)' > work/lib/answer.llrl
echo '(import "~/lib/answer" answer) (println! 1) (println! answer)' > 'work/app/my main.llrl'
printf '#!/bin/sh\nmkdir -p made/below; $LLRL "$@" | grep -qx 42\n' > check
chmod +x check
before=$(find . | sort)
expected=$'(import "~/lib/answer" answer)\n(println! answer)'
found=$(cd work && $LLRL reduce 'app/my main.llrl' -- ../check) || exit 1
[ "$found" = "$expected" ] || { echo "$found"; exit 1; }

# A module can be reduced through the program that imports it.
found=$(cd work && $LLRL reduce "$PWD/lib/answer.llrl" -- ../check 'app/my main.llrl' --) || exit 1
[ "$found" = $'(export answer)\n(function answer 42)' ] || { echo "$found"; exit 1; }

# The file may lie outside the working directory, and the command may overwrite it.
found=$(cd work/app && $LLRL reduce ../lib/answer.llrl -- sh -c 'grep -q 42 "$0" && : > "$0"') || exit 1
[ "$found" = 42 ] && grep -q export work/lib/answer.llrl || { echo "$found"; exit 1; }
diff <(echo "$before") <(find . | sort)
