# `llrl reduce` also shrinks text that cannot be read, and names the cause when it cannot start.
# llrl only
printf '(println! 1)\n(println! (+ 1 2) "a\\qb" 3)\n(println! (\n' > escape.llrl
found=$($LLRL reduce escape.llrl -- sh -c '$0 --check "$1" 2>&1 | grep -q "unknown escape"' "$LLRL")
[ "$found" = '"a\qb' ] || { echo "$found"; exit 1; }
printf '(a b)\n(c \xff d)\n' > bytes.llrl
found=$(LC_ALL=C $LLRL reduce bytes.llrl -- grep -q $'\xff')
[ "$found" = $'\xff' ] || { echo "$found"; exit 1; }

refuses() {
  said=$($LLRL reduce "${@:2}" 2>&1)
  [ $? = 1 ] && [[ $said == *"$1"* ]] || { echo "$said"; exit 1; }
}
refuses 'cannot read `absent.llrl`' absent.llrl -- true
refuses 'cannot run `./absent`: No such file' escape.llrl -- ./absent
refuses $'why\nerror[io]: the command must succeed on `escape.llrl` as it is, but ended with status 3' \
  escape.llrl -- sh -c 'echo why; exit 3'
refuses 'takes one FILE, then `--` and a COMMAND' escape.llrl true
refuses 'unknown option `-x`' -x escape.llrl -- true
