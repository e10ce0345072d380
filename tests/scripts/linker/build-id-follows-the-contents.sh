# An executable has a build id of 16 bytes, which changes when its contents do and at no other time.
# llrl only
id_of() { $LLRL "$@" -o program main.llrl && readelf -n program | sed -n 's/.*Build ID: //p'; }
echo '(println! "one")' >main.llrl
one=$(id_of) with_lines=$(id_of -g)
mkdir elsewhere && cp main.llrl elsewhere
again=$(cd elsewhere && LLRL_CACHE=$PWD/cache id_of)
printf '\n(println! "one")\n' >main.llrl
with_other_lines=$(id_of -g)
echo '(println! "two")' >main.llrl
two=$(id_of)
[ "$one" = "$again" ] || { echo "the same program has the ids $one and $again"; exit 1; }
printf '%s\n' "$one" "$two" "$with_lines" "$with_other_lines" >ids
[ "$(sort -u ids | grep -cE '^[0-9a-f]{32}$')" = 4 ] || { cat ids; exit 1; }
