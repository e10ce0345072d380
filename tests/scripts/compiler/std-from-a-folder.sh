# `--std` takes the library from a folder, and a change there is seen at once, with a warm cache too.
mkdir lib && cp -r "$HERE/../../../llrl-src/"{builtin.llrl,std} lib
echo '(import "std/word" word) (println! word)' >main.llrl
$LLRL main.llrl 2>/dev/null && { echo "the embedded std has no such module"; exit 1; }
for word in first second; do
  echo "(export word) (function word \"$word\")" >lib/std/word.llrl
  [ "$($LLRL --std lib main.llrl)" = $word ] || { echo "the edit to $word was missed"; exit 1; }
done
$LLRL --std nowhere main.llrl 2>err
[ $? = 1 ] && grep -q nowhere err || { echo "a missing folder: $(cat err)"; exit 1; }
