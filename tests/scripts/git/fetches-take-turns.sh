# Builds that start at once fetch a commit once, and remove the draft that an interrupted one left.
# llrl only
. "$HERE/setup.bash"
depend ../dep
mkdir -p bin "$fetched.draft-1/below"
printf '#!/bin/sh\necho "$*" >>"$HOME/calls"\nexec "%s" "$@"\n' "$(command -v git)" >bin/git
chmod +x bin/git
builds=()
for number in 1 2 3; do
  PATH=$PWD/bin:$PATH $LLRL run --root app >"out-$number" &
  builds+=($!)
done
for build in "${builds[@]}"; do wait "$build"; done
[ "$(cat out-?)" = $'$Id$\n$Id$\n$Id$' ] || { cat out-?; exit 1; }
[ "$(grep -c ' fetch ' home/calls)" = 1 ] || { cat home/calls; exit 1; }
! ls app/.dependencies | grep draft
