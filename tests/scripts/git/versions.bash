# What the scripts on `llrl add` and `llrl update` share. They work in `app`, which prints the version of `geo`.
. "$HERE/setup.bash"
trap 'echo "failed in line $LINENO"' ERR
top=$PWD
cd app
echo '(package app)' >llrl.package
echo '(import "geo" version) (println! version)' >main.llrl

# release NAME VERSION: commits all of the repository NAME with that version, and prints the commit.
release() {
  git init -q "$top/$1"
  echo "(export version) (function version {I32} $2)" >"$top/$1/prelude.llrl"
  git -C "$top/$1" add -A
  git -C "$top/$1" commit -qm "version $2"
  git -C "$top/$1" rev-parse HEAD
}

# holds TEXT: the manifest is TEXT, in which printf's escapes count.
holds() {
  cmp -s <(printf %b "$1") "$top/app/llrl.package" || { echo "expected $1, but got $(cat -A "$top/app/llrl.package")"; exit 1; }
}

# fails MESSAGE WORD...: llrl ends with status 1 and the message, and the manifest is as it was.
fails() {
  local got status=0
  cp "$top/app/llrl.package" "$top/before"
  got=$($LLRL "${@:2}" 2>&1) || status=$?
  [ $status = 1 ] && grep -qF -- "$1" <<<"$got" || { echo "${*:2}: $status: $got"; exit 1; }
  cmp "$top/before" "$top/app/llrl.package"
}
