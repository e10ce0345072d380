# `remove-all!` removes all that it may, an empty folder without permissions too, and gives the first error.
folder=$(mktemp -d) && trap 'chmod -R u+rwx "$folder"; rm -rf "$folder"' EXIT && cd "$folder" || exit 77
echo '(import "std/io" remove-all!) (println! (debug (remove-all! "top")))' >main.llrl
$LLRL -o program main.llrl || exit 1
mkdir -p top/a-locked top/b-empty top/c
touch top/a-locked/file top/c/file
chmod 500 top/a-locked
chmod 000 top/b-empty
user=()
if [ "$(id -u)" = 0 ]; then
  chown -R 65534:65534 . || exit 77
  user=(setpriv --reuid 65534 --regid 65534 --clear-groups)
fi
"${user[@]}" test -w "$folder" || exit 77
said=$("${user[@]}" ./program 2>&1; ls top)
[ "$said" = $'(err io-error:permission-denied)\na-locked' ] || { echo "$said"; exit 1; }
