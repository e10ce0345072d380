# `llrl help` and `llrl help TOOL` give help, unless a program has that name.
# llrl only
set -e
mkdir help
$LLRL help | grep -q '^ *repl '
$LLRL help fmt | grep -q '^usage: llrl fmt'
echo '(println! "mine")' >help/help.llrl
[ "$($LLRL help --root help)" = mine ]
cd help
[ "$($LLRL help)" = mine ]
