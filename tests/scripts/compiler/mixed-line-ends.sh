# In a file that also has LF, a lone CR ends a comment and stays in a string.
printf '; note\r(println! (debug "a\rb"))\n' >main.llrl
got=$($LLRL main.llrl)
[ "$got" = '"a\rb"' ] || { echo "got $got"; exit 1; }
