/* libgc as llrl uses it. */

#define _GNU_SOURCE
#define GC_THREADS
#define GC_BUILTIN_ATOMIC
#define HANDLE_FORK
#define ALL_INTERIOR_POINTERS
/* Otherwise it clears down to the deepest address that it has seen, which may be on another stack. */
#define ALWAYS_SMALL_CLEAR_STACK
#define NO_EXECUTE_PERMISSION
#define USE_MMAP
#define USE_MUNMAP
/* It is static in a build of one object, and the runtime calls it. */
#define GC_find_header find_header
#include "extra/gc.c"

#undef GC_find_header
void *GC_find_header(const void *address) { return find_header(address); }
