# An origin with a slash before its first colon is a path, which starts at the manifest's folder.
# llrl only
. "$HERE/setup.bash"
depend ../dep:2
mv dep dep:2
mkdir app/below
runs 'from a folder below' app/below

rm -r app/.dependencies
sed -i 's|\.\./dep:2|dep|' app/llrl.package
mv dep:2 app/dep
mv app app:2
GIT_ALLOW_PROTOCOL=file $LLRL run --root app:2 | grep -qxF '$Id$'
