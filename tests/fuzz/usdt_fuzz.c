/*
 * Probe notes, argument descriptions, --usdt and --span. The first line is an expression, and
 * the rest is read as descriptions, as the notes of a small ELF file, and as a whole one.
 */
#include <sys/mman.h>
#include <unistd.h>

#include "base/buffer.h"
#include "capture/probe/spans.h"

struct wrapper {
	Elf64_Ehdr header;
	Elf64_Phdr segment;
	Elf64_Shdr sections[4];
	char names[48];
	uint8_t code[1024];
};

static void wrap_notes(struct buffer *out, const char *notes, size_t size)
{
	struct wrapper file = {
		.header = {.e_ident = {ELFMAG0, ELFMAG1, ELFMAG2, ELFMAG3, ELFCLASS64, ELFDATA2LSB,
				       EV_CURRENT},
			   .e_machine = EM_X86_64,
			   .e_phoff = offsetof(struct wrapper, segment),
			   .e_shoff = offsetof(struct wrapper, sections),
			   .e_phentsize = sizeof(Elf64_Phdr),
			   .e_phnum = 1,
			   .e_shentsize = sizeof(Elf64_Shdr),
			   .e_shnum = ARRAY_SIZE(file.sections),
			   .e_shstrndx = 1},
		.segment = {.p_type = PT_LOAD, .p_flags = PF_X | PF_W, .p_filesz = sizeof(file)},
		.sections = {[1] = {.sh_type = SHT_STRTAB,
				    .sh_offset = offsetof(struct wrapper, names),
				    .sh_size = sizeof(file.names)},
			     [2] = {.sh_name = 1, .sh_type = SHT_PROGBITS},
			     [3] = {.sh_name = 7,
				    .sh_type = SHT_NOTE,
				    .sh_offset = sizeof(file),
				    .sh_size = size}},
		.names = "\0.text\0.note.stapsdt",
	};

	memset(file.code, (int)opcodes_of(ARCH_X86_64).nop, sizeof(file.code));
	buffer_put(out, &file, sizeof(file));
	buffer_put(out, notes, size);
}

static void fire_all(const struct probe_sites *sites, struct cursor registers)
{
	AUTO_TEXT struct text *tag = NULL;
	struct span_thread threads[2] = {{.tag = &tag}, {.tag = &tag}};
	struct span_table table = {0};
	uint64_t lost = 0;

	for (size_t round = 0; round < 3 * sites->count; round++) {
		const struct probe_site *site = &sites->items[round % sites->count];
		struct probe_event probe = {
			site->provider, site->name, (uint32_t)site->operand_count, {{0}}};

		for (size_t i = 0; i < site->operand_count; i++) {
			probe.args[i].value =
				(int64_t)operand_sum(&site->operands[i], registers, 0);
			probe.args[i].string = site->strings >> i & 1 ? site->provider : NULL;
		}
		text_unref(spans_fire(&table, &threads[round / 2 % 2], site, &probe, &lost));
	}
	span_thread_clear(&threads[0]);
	span_table_clear(&table);
	span_thread_clear(&threads[1]);
}

static void read_file(const char *data, size_t size, struct selection *selection, const char *text)
{
	AUTO_CLOSE int fd = memfd_create("file", MFD_CLOEXEC);
	struct image *image =
		write(fd, data, size) == (ssize_t)size ? image_from_file(fd, size) : NULL;
	struct operand operands[PROBE_MAX_ARGS];

	if (!image)
		return;

	struct probe_sites *sites = sites_select(image, selection);

	fire_all(sites, cursor_over(data, size));
	sites_unref(sites);
	for (image->arch = 0; image->arch < ARCH_COUNT; image->arch++)
		if (operands_parse(text, image, operands) > PROBE_MAX_ARGS)
			abort();
	image_free(image);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	const char *line_end = size ? memchr(data, '\n', size) : NULL;

	if (!line_end)
		return 0;

	size_t line_size = (size_t)(line_end - (const char *)data);
	size_t rest_size = size - line_size - 1;
	AUTO_FREE char *expression = xstrndup((const char *)data, MIN(line_size, (size_t)256));
	AUTO_FREE char *text = xstrndup(line_end + 1, rest_size);
	CLEANUP(selection_deinit) struct selection selection = {0};
	AUTO_BUFFER struct buffer wrapped = {0};

	if (selection_add_span(&selection, expression) < 0)
		selection_deinit(&selection);
	if (selection_add_probe(&selection, expression) < 0)
		selection_add_probe(&selection, "*:*");
	wrap_notes(&wrapped, line_end + 1, rest_size);
	read_file(wrapped.data, wrapped.size, &selection, text);
	read_file(line_end + 1, rest_size, &selection, "8@x+4(%rip) 4@x@GOTOFF(%ebx)");
	return 0;
}
