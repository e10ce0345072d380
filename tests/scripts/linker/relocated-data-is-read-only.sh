# In a running program, the tables of imports and of constructors, `.dynamic` and quoted data are read-only.
# llrl only
cat >main.llrl <<'L'
(c-function system {(-> (Ptr U8) I32)} "system")
(define quoted '(a "b"))
(println! quoted)
(ignore (system (string/c-compatible-ptr "cat /proc/$PPID/maps >maps")))
L
$LLRL -o program main.llrl && ./program >/dev/null || exit 1
base=$(grep -m 1 '/program$' maps | cut -d- -f1)
permissions_at() {
  while IFS='- ' read -r start end rest; do
    ((16#$start <= 16#$base + $1 && 16#$base + $1 < 16#$end)) && echo "${rest:0:1}"
  done < <(sed -E 's/ r-.*/ r/; s/ rw.*/ w/' maps)
}
check() {
  read -r _ _ address _ size _ < <(readelf -SW program | sed 's/^.*\] //' | grep "^$1 ")
  seen=$(permissions_at $((16#$address)))$(permissions_at $((16#$address + 16#$size - 1)))
  [ "$seen" = "$2" ] || { echo "the ends of $1 are '$seen'"; exit 1; }
}
for name in .got .init_array .fini_array .data.rel.ro .dynamic .llrl.got .llrl.data; do check $name rr; done
check .llrl.bss ww
