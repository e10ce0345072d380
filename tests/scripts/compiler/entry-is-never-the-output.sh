# An output that names a source through a link is refused, and the source stays.
echo '(println! 1)' >main.llrl
ln -s main.llrl prog
$LLRL -o prog main.llrl 2>err && { echo "the build succeeded"; exit 1; }
grep -q 'error\[io\]' err && [ "$(cat main.llrl)" = '(println! 1)' ] || { cat err; exit 1; }
