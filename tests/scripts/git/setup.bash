# What the scripts of this folder share: a home without settings, and a repository `dep` that `app` depends on.
set -e
unset $(git rev-parse --local-env-vars)
export HOME=$PWD/home XDG_CONFIG_HOME=$PWD/home/.config GIT_CONFIG_NOSYSTEM=1
mkdir -p home/.config/git app dep/below
git config --global user.name test
git config --global user.email test@example.com
git init -q dep
echo '(export word) (function word {String} "$Id$")' >dep/lib.llrl
echo '(export word) (function word {String} "other")' >dep/below/other.llrl
ln -s lib.llrl dep/alias.llrl
echo '(import "dep/alias" word) (println! word)' >app/main.llrl

# depend ORIGIN: commits all that `dep` holds, and has `app` take that commit from ORIGIN.
depend() {
  git -C dep add -A
  git -C dep commit -qm change
  commit=$(git -C dep rev-parse HEAD)
  echo "(package app (dependency dep (git \"$1\" \"$commit\")))" >app/llrl.package
  fetched=app/.dependencies/$commit
}

# runs WHEN [FOLDER]: the program prints the dependency's word.
runs() {
  local got
  got=$(cd "${2:-app}" && $LLRL run 2>&1) || true
  [ "$got" = '$Id$' ] || { echo "$1: $got"; exit 1; }
}

# refuses WHEN: the dependency is found to have changed.
refuses() {
  local got
  got=$(cd app && $LLRL run 2>&1) || true
  grep -q 'no longer those of their commit' <<<"$got" || { echo "$1: $got"; exit 1; }
}
