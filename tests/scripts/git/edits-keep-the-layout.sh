# `llrl add` and `llrl update` keep a manifest's comments, indentation, line ends and permissions.
# llrl only
. "$HERE/versions.bash"
commit=$(release geo 1)
origin="(git \"../geo\" \"$commit\")"
new="(dependency geo $origin)"

# adds BEFORE AFTER
adds() {
  printf %b "$1" >llrl.package
  $LLRL add geo ../geo
  holds "$2"
}
adds '(package app)' "(package app\n  $new)"
adds '[package app] ; é )\n; end\n' "[package app ; é )\n  $new]\n; end\n"
adds '(package app\n    (features) ; why\n    ; more\n  )\n' "(package app\n    (features) ; why\n    ; more\n    $new\n  )\n"
adds '(package app\n  (dependency geo ; mine\n    (path "../geo")))' "(package app\n  (dependency geo ; mine\n    $origin))"
for end in '\n' '\r\n' '\r'; do
  start="\xef\xbb\xbf; é$end$end(package app$end\t(features)"
  adds "$start)$end" "$start$end\t$new)$end"
  adds "$start) ; why$end" "$start ; why$end\t$new)$end"
  adds "$start$end)$end" "$start$end\t$new$end)$end"
  printf %b "$start$end${new//$commit/${commit//?/0}})$end" >llrl.package
  $LLRL update
  holds "$start$end$new)$end"
done

echo '(package app @features "a")' >llrl.package
fails 'write its clauses as plain lists' add geo ../geo
echo '(package app' >llrl.package
fails 'error[read]' add geo ../geo

echo '(package app)' >real
chmod 640 real
ln -sf real llrl.package
$LLRL add geo ../geo
holds "(package app\n  $new)\n"
[ -L llrl.package ]
[ "$(stat -c %a real)" = 640 ]
