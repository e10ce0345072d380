# What is swapped or removed while a build runs is seen by the next build, as without a cache.
# llrl only
cat >embed.llrl <<'X'
(import "std/fs" read-file!)
(export embedded)
(macro (embedded _) (ok (s:string (result/unwrap "none" (read-file! "data/text")))))
X
# Long warnings fill a pipe, which holds a build after it has read everything.
long=$(printf 'x%.0s' {1..4000})
{
  echo '(import "~/lib/v" _) (import "~/embed" _) (println! version " " (embedded))'
  for n in {1..90}; do echo "(function $long$n 0)"; done
} >main.llrl
for name in old new; do
  mkdir $name-lib $name-data
  echo "(export version) (function version \"$name\")" >$name-lib/v.llrl
  printf $name >$name-data/text
done
mv old-lib lib
mv old-data data
sleep 0.2 # Files as young as the build never count as up to date.

during() { # COMMAND EXPECTED
  rm -f app
  $LLRL -o app main.llrl 2>&1 | { read -rn1; eval "$1"; cat >/dev/null; }
  $LLRL -o app main.llrl 2>/dev/null || exit 1
  [ "$(./app)" = "$2" ] || { echo "after '$1' the program says $(./app), not $2"; exit 1; }
}
# The first build runs the macro, and the later ones take its module from the cache.
during 'mv data old-data; mv new-data data' 'old new'
during 'mv data new-data; mv old-data data' 'old old'
during 'mv lib old-lib; mv new-lib lib' 'new old'
during 'mv data old-data' 'new none'
during 'mv new-data data' 'new new'
