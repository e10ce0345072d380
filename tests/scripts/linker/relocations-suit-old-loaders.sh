# The relocations of the PLT directly follow the others, as the loader of glibc 2.17 assumes.
# llrl only
echo '(println! 1)' >main.llrl
$LLRL -o program main.llrl || exit 1
entry() { readelf -d program | awk -v tag="($1)" '$2 == tag { print $3 }'; }
start=$(entry RELA) size=$(entry RELASZ) of_plt=$(entry JMPREL)
[ -n "$of_plt" ] && [ $((start + size)) = $((of_plt)) ] ||
  { echo "$size bytes of relocations at $start, and those of the PLT at $of_plt"; exit 1; }
