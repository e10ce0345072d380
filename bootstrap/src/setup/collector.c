/* libgc for one thread, as llrl uses it. The runtime also suits a libgc that was built for threads,
   and so calls these; here they have nothing to do. */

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

#undef GC_alloc_lock
#undef GC_alloc_unlock
void GC_alloc_lock(void) {}
void GC_alloc_unlock(void) {}
void GC_set_suspend_signal(int signal) {}
void GC_set_thr_restart_signal(int signal) {}
