# A caught stack overflow does not cut short a C function that needs a few KiB of stack, as those of libc do.
cat >helper.c <<'L'
static volatile int inside;
int is_inside(void) { return inside; }
__attribute__((noinline)) static void use_stack(void) { volatile char buffer[8000]; buffer[0] = 0; }
void update(void) { inside = 1; use_stack(); inside = 0; }
L
cat >main.llrl <<'L'
(import "std/panic" _)
(c-function update {(-> unit)} "update")
(c-function is-inside {(-> I32)} "is_inside")
(function (descend) {(-> U64)}
  (update)
  (/ (descend) 3))
(println! (panic/message (result/force-err (catch-panic descend))) " " (is-inside))
L
got=$($LLRL main.llrl -chelper.c)
[ "$got" = "stack overflow 0" ] || { echo "got '$got'"; exit 1; }
