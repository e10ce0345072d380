# `cache clear` removes all that llrl has put into the cache, and nothing else.
# llrl only
echo '(println! 1)' >main.llrl
export LLRL_CACHE=$PWD/given
$LLRL -o app main.llrl || exit 1
unpacked=given/sources/0123456789abcdef0123456789abcdef/std # As the language server leaves it.
mkdir -p $unpacked && touch $unpacked/io.llrl && chmod 444 $unpacked/io.llrl
$LLRL cache clear >/dev/null || exit 1
[ -d given ] && [ -z "$(ls -A given)" ] || { echo "left: $(find given)"; exit 1; }

$LLRL -o app main.llrl || exit 1
mkdir given/sources && touch given/notes given/entries/notes given/sources/notes
$LLRL cache clear >/dev/null || exit 1
[ "$(find given -type f | sort | xargs)" = 'given/entries/notes given/notes given/sources/notes' ] ||
  { echo "with the user's files, left: $(find given -type f)"; exit 1; }

export LLRL_CACHE= XDG_CACHE_HOME=$PWD/base
$LLRL -o app main.llrl && [ -d base/llrl ] && $LLRL cache clear >/dev/null || exit 1
[ -z "$(ls -A base)" ] || { echo "in the default place, left: $(find base)"; exit 1; }
