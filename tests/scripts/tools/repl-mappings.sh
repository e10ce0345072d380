# A REPL's mappings do not grow with its inputs, since the fork for each input copies them all.
# llrl only
count='(array/length (result/force (read-lines! "/proc/self/maps")))'
{ echo '(import "std/fs" _)'; echo "$count"; seq 100 | sed 's/.*/(ignore (+ & 1))/'; echo "$count"; } |
  $LLRL repl | cut -d' ' -f1 >counts
{ read -r early; read -r late; } <counts
[ "$late" -lt $((early + 20)) ] || { echo "100 inputs took the mappings from $early to $late"; exit 1; }
