# `llrl add` writes the commit of a tag, a branch or the default branch, and after a failure nothing.
# llrl only
. "$HERE/versions.bash"
one=$(release geo 1)
git -C ../geo tag -a -m annotated v1
git -C ../geo branch stable
two=$(release geo 2)
git -C ../geo tag light
git -C ../geo branch v1
git -C ../geo tag tree 'HEAD^{tree}'

for case in "v1 $one" "stable $one" "light $two" "$one $one"; do
  read -r tag commit <<<"$case"
  [ "$($LLRL add geo ../geo "$tag")" = "geo: $commit" ]
  holds "(package app\n  (dependency geo (git \"../geo\" \"$commit\" \"$tag\")))\n"
done
[ "$($LLRL run)" = 1 ]

# A path starts at the working directory.
mkdir -p a/b
(cd a/b && $LLRL add geo ../../../geo)
holds "(package app\n  (dependency geo (git \"../geo\" \"$two\")))\n"
(cd .. && $LLRL add --root app geo geo)
holds "(package app\n  (dependency geo (git \"../geo\" \"$two\")))\n"

fails 'no such tag or branch' add geo ../geo v9
fails 'no such tag or branch' add geo ../geo 'v*'
fails 'no such commit' add geo ../geo tree
fails 'no such commit' add geo ../geo "${one//?/0}"
fails 'give its whole hash' add geo ../geo "$(git -C ../geo rev-parse --short HEAD)"
fails 'cannot find `HEAD` at `../gone`' add geo ../gone
git init -q ../empty
fails 'no default branch' add geo ../empty
fails 'may not start with `-`' add geo --quiet
fails 'may not start with `-`' add geo ../geo --tags
fails 'may not be empty' add geo ''
fails 'must be UTF-8' add geo $'../\xff'
fails "is the compiler's" add std ../geo
fails 'takes a NAME, a URL' add geo
(cd .. && fails 'there is no `llrl.package` in `geo`' add --root geo geo geo)

# No shell reads a URL or a tag, and the manifest has them escaped.
odd='../geo; $(touch x) "é\'
mv ../geo "$odd"
git -C "$odd" tag '$(x);"' "$one"
$LLRL add geo "$odd" '$(x);"'
rm -r .dependencies
[ "$($LLRL update)" = 'nothing to update' ]
[ "$($LLRL run)" = 1 ]
[ ! -e x ]
