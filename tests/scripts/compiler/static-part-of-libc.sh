# A program can call each function that this machine's libc has only in its static part.
names=$(nm -g --defined-only "$(cc -print-file-name=libc_nonshared.a)" | awk '$3 ~ /^[a-z]/ { print $3 }')
grep -qx atexit <<<"$names" || exit 77
{
  echo '(import "std/system" args)'
  for name in $names; do
    echo "(c-function c/$name {(-> I32)} \"$name\")"
    echo "(when (> (array/length (args)) 0) (ignore (c/$name)))"
  done
  echo '(c-function at-fork {(-> U64 U64 U64 I32)} "pthread_atfork") (println! (at-fork 0 0 0))'
} >main.llrl
[ "$($LLRL main.llrl)" = 0 ]
