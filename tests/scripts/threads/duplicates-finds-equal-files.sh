# `duplicates` lists equal files once each, reports what it cannot read, and reads in bounded memory.
# llrl only
folder=$(mktemp -d) && trap 'chmod -R u+rwx "$folder"; rm -rf "$folder"' EXIT && cd "$folder" || exit 77
(cd "$HERE/../../../examples/duplicates" && $LLRL -o "$folder/duplicates" main.llrl) || exit 1
expect() { [ "$2" = "$3" ] || { printf '%s:\n%s\n' "$1" "$2"; exit 1; }; }

mkdir -p top/sub top/locked
echo same | tee top/b top/sub/a $'top/two\nlines' top/secret top/locked/hidden >/dev/null
echo some >top/other
echo alone >top/linked && ln top/linked top/linked-too
ln -s b top/link && ln -s . top/loop && ln -s absent top/dangling && mkfifo top/pipe
{ head -c 100000 /dev/zero; echo 1; } | tee top/long-1 >top/long-2
{ head -c 100000 /dev/zero; echo 2; } >top/long-3
chmod 000 top/secret top/locked
user=()
if [ "$(id -u)" = 0 ]; then
  chown -R 65534:65534 . || exit 77
  user=(setpriv --reuid 65534 --regid 65534 --clear-groups)
fi
"${user[@]}" test -w "$folder" || exit 77

"${user[@]}" ./duplicates top top/sub >out 2>err
expect status $? 1
expect sets "$(cat out)" $'top/b\ntop/sub/a\n"top/two\\nlines"\n\ntop/long-1\ntop/long-2'
expect faults "$(cat err)" $'duplicates: top/locked: Permission denied\nduplicates: top/secret: Permission denied'

mkdir large && truncate -s 24M large/a large/b && ln -s large link
expect "a link to a folder" "$(./duplicates link 2>&1)" $'link/a\nlink/b'
printf '#!/bin/sh\nexec ./duplicates large >/dev/null\n' >run && chmod +x run
peak=$("$PEAK_MEGABYTES" ./run) || exit 1
[ "$peak" -lt 20 ] || { echo "it took $peak MB"; exit 1; }

command -v script >/dev/null || exit 77
said=$(script -qec './duplicates top/sub' /dev/null </dev/null)
[[ $said = $'\r\e[K'[lc]*$'\r\e[K' ]] || { printf 'at a terminal: %q\n' "$said"; exit 1; }
