#include "capture/probe/names.h"

#include "base/units.h"

enum { WORD = 8, AARCH64_SP = 31 };

/* By their place in struct user_regs_struct: 8, 4, 2 and 1 bytes, and the second byte. */
static const char *const x86_registers[][5] = {
	{"r15", "r15d", "r15w", "r15b"},  {"r14", "r14d", "r14w", "r14b"},
	{"r13", "r13d", "r13w", "r13b"},  {"r12", "r12d", "r12w", "r12b"},
	{"rbp", "ebp", "bp", "bpl"},	  {"rbx", "ebx", "bx", "bl", "bh"},
	{"r11", "r11d", "r11w", "r11b"},  {"r10", "r10d", "r10w", "r10b"},
	{"r9", "r9d", "r9w", "r9b"},	  {"r8", "r8d", "r8w", "r8b"},
	{"rax", "eax", "ax", "al", "ah"}, {"rcx", "ecx", "cx", "cl", "ch"},
	{"rdx", "edx", "dx", "dl", "dh"}, {"rsi", "esi", "si", "sil"},
	{"rdi", "edi", "di", "dil"},	  [19] = {"rsp", "esp", "sp", "spl"},
};

static struct operand_register register_at(size_t offset, unsigned width)
{
	return (struct operand_register){.offset = (uint16_t)offset, .width = (uint8_t)width};
}

static bool find_x86(const char *name, struct operand_register *found)
{
	for (size_t i = 0; i < ARRAY_SIZE(x86_registers); i++) {
		for (size_t part = 0; part < ARRAY_SIZE(x86_registers[i]); part++) {
			if (x86_registers[i][part] && strcmp(x86_registers[i][part], name) == 0) {
				*found = part == 4 ? register_at(i * WORD + 1, 1)
						   : register_at(i * WORD, WORD >> part);
				return true;
			}
		}
	}
	return false;
}

static bool find_aarch64(const char *name, struct operand_register *found)
{
	uint64_t number = AARCH64_SP;

	*found = register_at(0, 0);
	if (strcmp(name, "xzr") == 0 || strcmp(name, "wzr") == 0)
		return true;
	if (strcmp(name, "sp") != 0 &&
	    ((*name != 'x' && *name != 'w') || !parse_uint(name + 1, AARCH64_SP - 1, &number)))
		return false;
	*found = register_at(number * WORD, *name == 'w' ? WORD / 2 : WORD);
	return true;
}

bool names_find_register(enum arch arch, const char *name, struct operand_register *found)
{
	return arch == ARCH_AARCH64 ? find_aarch64(name, found) : find_x86(name, found);
}

bool names_find_symbol(const struct image *image, const char *name, uint64_t *address)
{
	GElf_Shdr header;
	GElf_Sym symbol;

	*address = 0;
	for (Elf_Scn *section = NULL; *name && (section = elf_nextscn(image->elf, section));) {
		if (!gelf_getshdr(section, &header) ||
		    (header.sh_type != SHT_SYMTAB && header.sh_type != SHT_DYNSYM))
			continue;

		Elf_Data *table = elf_getdata(section, NULL);

		for (int i = 0; table && gelf_getsym(table, i, &symbol); i++) {
			const char *found = elf_strptr(image->elf, header.sh_link, symbol.st_name);

			if (!found || strcmp(found, name) != 0 || symbol.st_shndx == SHN_UNDEF ||
			    symbol.st_shndx == SHN_ABS || GELF_ST_TYPE(symbol.st_info) == STT_TLS)
				continue;
			if (*address && *address != symbol.st_value)
				return false;
			*address = symbol.st_value;
		}
	}
	return *address;
}
