/* The layout of the runtime as llrl's own linker needs it. `docs/linker.md` has the reasons.
 *
 * It differs from the usual layout in that all which a program adds to comes last: first the data
 * that is read-only after relocation (RELRO), and then the tables that are written anew. */

ENTRY(_start)

SECTIONS
{
  /* Room for the ELF header and the program headers of the finished executable. */
  . = 2048;
  /* With the notes anywhere else after that gap, `objcopy --only-keep-debug` cannot place them. */
  .note.gnu.property : { *(.note.gnu.property) }
  .note.gnu.build-id : { *(.note.gnu.build-id) }
  .note.ABI-tag : { *(.note.ABI-tag) }
  .interp : { *(.interp) }
  .gnu.hash : { *(.gnu.hash) }
  .rodata : { *(.rodata .rodata.*) }
  .gcc_except_table : { *(.gcc_except_table .gcc_except_table.*) }

  . = ALIGN(CONSTANT(MAXPAGESIZE));
  .init : { KEEP(*(SORT_NONE(.init))) }
  .plt : { *(.plt) *(.iplt) }
  .plt.got : { *(.plt.got) }
  .plt.sec : { *(.plt.sec) }
  .text : { *(.text .text.*) }
  .fini : { KEEP(*(SORT_NONE(.fini))) }

  /* The collector takes its roots from `__data_start`, which is in `.data`, to `_end`. */
  . = ALIGN(CONSTANT(MAXPAGESIZE));
  /* These patterns pass over `.data.rel.ro`, since a section goes to the first that fits it. */
  .data : { *(.data .data.[!r]* .data.rel .data.rel.[!r]*) }
  .bss : { *(.dynbss) *(.bss .bss.*) *(COMMON) }
  _end = .;

  . = ALIGN(CONSTANT(MAXPAGESIZE));
  .tdata : { *(.tdata .tdata.*) }
  .tbss : { *(.tbss .tbss.*) }
  .preinit_array : {
    PROVIDE_HIDDEN(__preinit_array_start = .);
    KEEP(*(.preinit_array))
    PROVIDE_HIDDEN(__preinit_array_end = .);
  }
  .init_array : {
    PROVIDE_HIDDEN(__init_array_start = .);
    KEEP(*(SORT_BY_INIT_PRIORITY(.init_array.*)))
    KEEP(*(.init_array))
    PROVIDE_HIDDEN(__init_array_end = .);
  }
  .fini_array : {
    PROVIDE_HIDDEN(__fini_array_start = .);
    KEEP(*(SORT_BY_INIT_PRIORITY(.fini_array.*)))
    KEEP(*(.fini_array))
    PROVIDE_HIDDEN(__fini_array_end = .);
  }
  .data.rel.ro : { *(.data.rel.ro .data.rel.ro.*) }
  .got : { *(.got.plt) *(.igot.plt) *(.got) *(.igot) }
  /* The last section that keeps its address. */
  .dynamic : { *(.dynamic) }

  . = ALIGN(CONSTANT(MAXPAGESIZE));
  .dynsym : { *(.dynsym) }
  .dynstr : { *(.dynstr) }
  .gnu.version : { *(.gnu.version) }
  .gnu.version_r : { *(.gnu.version_r) }
  /* The loader of glibc 2.17 takes these for one table, in this order. The first pattern passes
   * over the relocations of the PLT. */
  .rela.dyn : { *(.rela.[!ip]* .rela.init* .rela.ifunc .rela.preinit_array) }
  .rela.plt : { *(.rela.plt) *(.rela.iplt) }
  .eh_frame_hdr : { *(.eh_frame_hdr) }
  .eh_frame : { KEEP(*(.eh_frame)) }

  /DISCARD/ : { *(.note.GNU-stack) }
}
