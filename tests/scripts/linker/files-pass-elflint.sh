# Executables and objects are well-formed ELF, with and without -g, and also after `strip`.
# llrl only
cat >main.llrl <<'L'
(import "std/math" _)
(import "std/system" time)
(define words '(a "b"))
(println! words (pow (time) 0.0))
L
echo '(no-implicit-std)' >bare.llrl
for flags in "" -g; do
  $LLRL $flags -o program main.llrl && $LLRL $flags -o bare bare.llrl || exit 1
  $LLRL $flags --emit obj -o program.o main.llrl && strip -o stripped program || exit 1
  eu-elflint --gnu-ld --quiet program bare program.o stripped || exit 1
  [ "$(./stripped)" = "$(./program)" ] && ./bare || { echo "with '$flags', one does not run"; exit 1; }
done
