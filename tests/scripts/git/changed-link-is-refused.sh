# A fetched link that leads elsewhere, or has become a folder, is a change.
# llrl only
. "$HERE/setup.bash"
depend ../dep
runs 'at first'
ln -sfn below/other.llrl "$fetched/alias.llrl"
refuses 'with another target'
rm "$fetched/alias.llrl"
mkdir "$fetched/alias.llrl"
refuses 'with a folder'
rm -r "$fetched"
runs 'fetched again'
