# Each half of a tagged union goes to C, and comes back, in the register that its members decide.
cat >helper.c <<'L'
struct floats { unsigned char tag; union { double wide; struct { float x, y; } pair; }; };
struct mixed { unsigned char tag; union { double real; long whole; }; };
struct split { unsigned char tag; union { struct { float x, y; } pair; unsigned char byte; }; };
struct floats swap(struct floats f) { return (struct floats){1, .pair = {f.pair.y, f.pair.x}}; }
double real(struct mixed m) { return m.real; }
float second(struct split s) { return s.pair.y; }
L
cat >main.llrl <<'L'
(derive (DebugDisplay) value-data Floats (wide F64) (pair F32 F32))
(value-data Mixed (real F64) (whole I64))
(value-data Split (halves F32 F32) (byte U8))
(c-function swap {(-> Floats Floats)} "swap")
(c-function real-of {(-> Mixed F64)} "real")
(c-function second-of {(-> Split F32)} "second")
(println! (debug (swap (pair 1.5 2.5))) " " (real-of (real 3.5)) " " (second-of (halves 4.5 5.5)))
L
got=$($LLRL main.llrl -chelper.c)
[ "$got" = "(pair 2.5 1.5) 3.5 5.5" ] || { echo "got $got"; exit 1; }
