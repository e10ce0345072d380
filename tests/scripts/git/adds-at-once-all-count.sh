# Of several `llrl add` and `llrl update` at once, each succeeds, and none undoes another.
# llrl only
. "$HERE/versions.bash"
old=$(release geo 1)
$LLRL add geo ../geo
new=$(release geo 2)
commands=()
for words in "add a ../geo" "add b ../geo" update "add c ../geo" "add d ../geo"; do
  $LLRL $words &
  commands+=($!)
done
for command in "${commands[@]}"; do wait $command; done
for name in geo a b c d; do grep -qF "(dependency $name (git \"../geo\" \"$new\"))" llrl.package; done
