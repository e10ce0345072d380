# A small program builds within 2 GB of addresses, of which the compiler's stack takes half.
echo '(println! "hello")' >main.llrl
(ulimit -v 2000000; $LLRL -o app main.llrl) || exit 1
[ "$(./app)" = hello ]
