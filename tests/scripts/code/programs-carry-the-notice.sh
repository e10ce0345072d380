# A program holds the collector, and so its licence notice.
echo '(println! 1)' >main.llrl
$LLRL -o prog main.llrl && grep -qa 'Hans-J. Boehm' prog
