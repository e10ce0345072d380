# Without operands, `fmt` and `test` take the whole package round the folder, with an entry that is a script.
# llrl only
set -e
mkdir below nested
echo '(package tool (entry "launch") (dependency far (git "nowhere" "'"$(printf %040d 0)"'")))' >llrl.package
printf '#!/usr/bin/env llrl\n(import "std/test"  test)\n(test "runs" unit)\n' >launch
echo '(println!  1)' | tee other.llrl >nested/main.llrl
echo '(package nested)' >nested/llrl.package
cd below
[ "$($LLRL fmt --check | xargs)" = '../other.llrl ../launch' ]
$LLRL fmt
$LLRL fmt --check
[ "$(cat ../other.llrl ../nested/main.llrl)" = $'(println! 1)\n(println!  1)' ]
echo '(package tool (entry "launch"))' >../llrl.package
$LLRL test | grep -q '^1 passed'
