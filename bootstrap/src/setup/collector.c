/* libgc as llrl uses it. `pinned.rs` first takes two limits out of its sources. */

#define _GNU_SOURCE
#define GC_THREADS
#define GC_BUILTIN_ATOMIC
#define PARALLEL_MARK
#define HANDLE_FORK
#define ALL_INTERIOR_POINTERS
/* Otherwise it clears down to the deepest address that it has seen, which may be on another stack. */
#define ALWAYS_SMALL_CLEAR_STACK
#define NO_EXECUTE_PERMISSION
#define USE_MMAP
#define USE_MUNMAP
/* These are static in a build of one object, and the runtime calls them. */
#define GC_find_header find_header
#define GC_block_empty block_empty
#define GC_set_hdr_marks set_hdr_marks
#define GC_unix_get_mem unix_get_mem
#include "extra/gc.c"

#undef GC_find_header
#undef GC_block_empty
#undef GC_set_hdr_marks
#undef GC_unix_get_mem
void *GC_find_header(const void *address) { return find_header(address); }
int GC_block_empty(const hdr *header) { return block_empty(header); }
void GC_set_hdr_marks(hdr *header) { set_hdr_marks(header); }
void *GC_unix_get_mem(size_t bytes) { return unix_get_mem(bytes); }
