# A dependency that release 0.1.0 fetched needs no origin, and from then on its links are checked too.
# llrl only
. "$HERE/setup.bash"
depend ../dep
rm -rf dep/.git
mkdir app/.dependencies
mv dep "$fetched"
printf b0da2061a99192b6b27196d0cfb5f0d5 >"$fetched.sum"
runs 'as the release left it'
ln -sfn below/other.llrl "$fetched/alias.llrl"
refuses 'with another target'
