# The REPL finds the C functions that a program does, though the dynamic loader does not.
# llrl only
names=$(nm -g --defined-only "$(cc -print-file-name=libc_nonshared.a)" | awk '$3 ~ /^[a-z]/ { print $3 }')
{
  echo '(import "std/system" args)'
  for name in $names GC_register_finalizer GC_set_max_heap_size GC_get_prof_stats GC_strndup; do
    echo "(c-function c/$name {(-> I32)} \"$name\")"
    echo "(when (> (array/length (args)) 0) (ignore (c/$name)))"
  done
  echo '(c-function fresh {(-> I32)} "fresh") (println! "gave " (fresh))'
} >main.llrl
echo 'void *GC_malloc(unsigned long); int fresh(void) { return *(int *)GC_malloc(8); }' >fresh.c
[ "$($LLRL -cfresh.c main.llrl)" = 'gave 0' ] || { echo "the program fails"; exit 1; }
$LLRL repl -cfresh.c <main.llrl >out && grep -qx 'gave 0' out
