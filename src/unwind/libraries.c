#include "unwind/libraries.h"

#include <libunwind.h>

#if HAS_DWFL_FRAME_REG
#define FRAME_REGISTERS(F) F(dwfl_frame_reg)
#else
#define FRAME_REGISTERS(F)
#endif

/* clang-format off */
#define LIBUNWIND_FUNCTIONS(F) \
	F(_UPT_create) F(_UPT_destroy) F(_UPT_find_proc_info) F(_UPT_put_unwind_info) \
	F(unw_create_addr_space) F(unw_destroy_addr_space) F(unw_flush_cache) F(unw_get_reg) \
	F(unw_init_remote) F(unw_set_caching_policy) F(unw_step)
#define FUNCTIONS(F) \
	FRAME_REGISTERS(F) F(dwarf_attr) \
	F(dwarf_attr_integrate) F(dwarf_begin_elf) F(dwarf_cfi_addrframe) F(dwarf_cfi_end) \
	F(dwarf_child) F(dwarf_cu_info) F(dwarf_end) F(dwarf_filesrc) F(dwarf_formstring) \
	F(dwarf_formudata) F(dwarf_frame_cfa) F(dwarf_frame_info) F(dwarf_frame_register) \
	F(dwarf_get_units) F(dwarf_getcfi) F(dwarf_getcfi_elf) F(dwarf_getsrc_die) \
	F(dwarf_getsrcfiles) F(dwarf_haspc) F(dwarf_lineno) F(dwarf_linesrc) F(dwarf_ranges) \
	F(dwarf_setalt) F(dwarf_siblingof) F(dwarf_tag) F(dwelf_dwarf_gnu_debugaltlink) \
	F(dwelf_elf_gnu_build_id) F(dwelf_elf_gnu_debuglink) F(dwfl_attach_state) F(dwfl_begin) \
	F(dwfl_end) F(dwfl_frame_pc) F(dwfl_getthread_frames) \
	F(dwfl_module_info) F(dwfl_report_end) F(dwfl_report_module) \
	F(dwfl_thread_state_register_pc) F(dwfl_thread_state_registers) F(elf_begin) F(elf_end) \
	F(elf_getdata) F(elf_getscn) F(elf_getshdrstrndx) F(elf_gnu_hash) F(elf_memory) \
	F(elf_nextscn) F(elf_strptr) F(elf_version) F(gelf_getehdr) F(gelf_getphdr) \
	F(gelf_getshdr) F(gelf_getsym) F(gelf_update_shdr)
/* clang-format on */

#ifdef __x86_64__
#define LIBUNWIND "libunwind-x86_64.so.8"
#else
#define LIBUNWIND "libunwind-aarch64.so.8"
#endif

LATE_LIBRARY(unwind_libraries, FUNCTIONS, "libdw1", "libelf.so.1", "libdw.so.1");
LATE_LIBRARY(libunwind_libraries, LIBUNWIND_FUNCTIONS, "libunwind8", LIBUNWIND,
	     "libunwind-ptrace.so.0");
