# `llrl fmt` reports a file that its user may not write, and leaves it alone.
# llrl only
folder=$(mktemp -d) && trap 'rm -rf "$folder"' EXIT && cd "$folder" || exit 77
echo '(println!    1)' | tee locked.llrl >open.llrl
chmod 444 locked.llrl
user=()
if [ "$(id -u)" = 0 ]; then
  chown -R 65534:65534 . || exit 77
  user=(setpriv --reuid 65534 --regid 65534 --clear-groups)
fi
"${user[@]}" test -x $LLRL -a -w "$folder/open.llrl" || exit 77
said=$(timeout 10 "${user[@]}" $LLRL fmt locked.llrl open.llrl 2>&1)
status=$?
[ "$(cat open.llrl)" = '(println! 1)' ] || { echo "the writable file was not formatted: $said"; exit 1; }
[ "$(cat locked.llrl)" = '(println!    1)' ] || { echo "the read-only file was rewritten, with status $status"; exit 1; }
[ "$status" = 1 ] && [[ $said == *locked.llrl* ]] || { echo "status $status, and no word of the file"; exit 1; }
