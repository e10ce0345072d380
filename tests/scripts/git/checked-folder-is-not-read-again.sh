# Once a fetched folder has been checked, builds go by its sizes and times, and still see each change.
# llrl only
. "$HERE/setup.bash"
depend ../dep
runs 'at first'
checked() {
  rm -f "$fetched.checked"
  for _ in $(seq 100); do
    sleep 0.06
    runs 'before the change'
    [ ! -e "$fetched.checked" ] || return 0
  done
  echo 'the check is never recorded'
  exit 1
}
checked
recorded=$(stat -c '%i %z' "$fetched.checked")
runs 'after the check'
[ "$(stat -c '%i %z' "$fetched.checked")" = "$recorded" ] || { echo 'it was checked again'; exit 1; }

sed s/other/OTHER/ dep/below/other.llrl >edited
touch -r "$fetched/below/other.llrl" edited
cp --preserve=timestamps edited "$fetched/below/other.llrl"
refuses 'with other bytes of the same size and date'
cp dep/below/other.llrl "$fetched/below/other.llrl"
checked
mkfifo "$fetched/pipe"
refuses 'with a pipe'
rm "$fetched/pipe"
checked
printf 0 >"$fetched.sum"
refuses 'with another digest'
