# `llrl reduce` ends a command that hangs, and on an interrupt prints the smallest program so far.
# llrl only
mkdir tmp
export TMPDIR=$PWD/tmp OUT=$PWD
is_gone() {
  for _ in $(seq 100); do grep -qs '^State:.[^Z]' /proc/$1/status || return 0; sleep 0.1; done
  echo "process $1 lives on"; return 1
}
echo 'a b' > in.llrl
hang='sleep 600 & echo $! > "$OUT/sleeper"; wait'
found=$($LLRL reduce --timeout 2 in.llrl -- sh -c "[ -s \$0 ] || { $hang; }; grep -q b \$0") || exit 1
[ "$found" = b ] && is_gone "$(cat sleeper)" || { echo "$found"; exit 1; }

said=$($LLRL reduce --timeout 1 in.llrl -- sh -c "$hang" 2>&1)
[ $? = 1 ] && [[ $said == *'as it is, but took more than 1 s'* ]] || { echo "$said"; exit 1; }

# The command interrupts the tool once that has taken one smaller program.
echo 'a b c d' > in.llrl
interrupt="[ -e \$OUT/taken ] && { sleep 600 & echo \$! > \$OUT/sleeper; kill -TERM \$PPID; wait; }"
$LLRL reduce in.llrl -- sh -c "$interrupt; grep -q a \$0 && { grep -q d \$0 || : > \$OUT/taken; }" > out
[ $? = 143 ] && [ "$(cat out)" = 'a b ' ] && is_gone "$(cat sleeper)" || { cat out; exit 1; }
[ -z "$(ls -A tmp)" ] || { ls tmp; exit 1; }
