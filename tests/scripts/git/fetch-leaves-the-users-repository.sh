# A fetch works in a hook, and writes nothing to a repository that git's variables name.
# llrl only
. "$HERE/setup.bash"
depend ../dep
git init -q --bare --template= server.git
mkdir server.git/hooks
printf '#!/bin/sh\ncd "$APP" && $LLRL run >out 2>&1\n' >server.git/hooks/pre-receive
chmod +x server.git/hooks/pre-receive
APP=$PWD/app git -C dep push -q ../server.git HEAD:refs/heads/topic || true
[ "$(cat app/out)" = '$Id$' ] || { echo "in the hook: $(cat app/out)"; exit 1; }

rm -r app/.dependencies
git init -q own
git -C own commit -q --allow-empty -m first
cp -a own before
(
  for name in $(git rev-parse --local-env-vars | grep -vE 'CONFIG_(PARAMETERS|COUNT)'); do
    export "$name=$PWD/own/.git/$name"
  done
  export GIT_DIR=$PWD/own/.git GIT_COMMON_DIR=$PWD/own/.git GIT_WORK_TREE=$PWD/own
  runs 'with every variable'
)
diff -r before own
