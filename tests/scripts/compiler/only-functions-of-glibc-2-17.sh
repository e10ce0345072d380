# The runtime, std and the compiler call no function that came after glibc 2.17, which `--pinned` has.
# llrl only
root=$HERE/../../..
{
  grep -ohP '^ +pub (safe )?fn \K\w+' "$root/runtime/src/libc.rs"
  grep -ohP '^\(c-function .*"\K\w+(?="\))' "$root"/llrl-src/std/{internal/os,math}.llrl
} | sort -u >declared
for library in libc.so.6 libm.so.6; do
  nm -DP --defined-only --with-symbol-versions "$(cc -print-file-name=$library)"
done | cut -d' ' -f1 >symbols
cut -d@ -f1 symbols | sort -u >known
{
  grep -P '@GLIBC_2\.(\d|1[0-7])(\.\d+)?$' symbols | cut -d@ -f1
  printf '%s\n' stat fstat lstat fstatat # 2.17 has these in its static part.
} | sort -u >old
[ "$(comm -12 declared known | wc -l)" -gt 100 ] || { echo "found too few declarations"; exit 1; }
newer=$(comm -12 declared known | comm -23 - old)
[ -z "$newer" ] || { echo "glibc 2.17 lacks:" $newer; exit 1; }
