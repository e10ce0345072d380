# `--runtime` links the given archive in place of the embedded one.
echo '(println! 1)' >main.llrl
echo 'int llrt_start(void) { return 7; }' >start.c && cc -c start.c && ar rcs other.a start.o
echo '(no-implicit-std)' >bare.llrl
$LLRL --runtime other.a bare.llrl
[ $? = 7 ] || { echo "the other runtime did not start"; exit 1; }
$LLRL --runtime none.a main.llrl 2>err
[ $? = 1 ] && grep -q none.a err || { echo "a missing archive: $(cat err)"; exit 1; }
