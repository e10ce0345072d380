# `llrl fmt` keeps the owner of a file that it rewrites.
# llrl only
echo '(println!    1)' >main.llrl
[ "$(id -u)" = 0 ] && chown 12345:12345 main.llrl && chmod 4755 main.llrl || exit 77
timeout 10 $LLRL fmt main.llrl
[ "$(cat main.llrl)" = '(println! 1)' ] || { echo "the file was not formatted"; exit 1; }
got=$(stat -c '%u:%g %a' main.llrl)
[ "${got% *}" = 12345:12345 ] || { echo "owner and mode were 12345:12345 4755, and are now $got"; exit 1; }
