#include "capture/probe/arguments.h"

enum { CHUNK = 256 };

/* It reads no further than it must, and never across the end of a page. */
static struct text *fetch_string(struct memory *memory, uint64_t address, size_t limit)
{
	AUTO_BUFFER struct buffer string = {0};

	while (string.size <= limit) {
		size_t wanted = CHUNK - (address + string.size) % CHUNK;
		char *room = buffer_reserve(&string, wanted);

		if (memory->read(memory, address + string.size, room, wanted) < wanted)
			return NULL;

		size_t length = strnlen(room, wanted);

		string.size += length;
		if (length < wanted)
			break;
	}
	if (string.size > limit) {
		string.size = limit;
		buffer_puts(&string, "...");
	}
	return text_new(string.data, string.size);
}

static struct probe_arg fetch_integer(const struct operand *operand, const struct hit *hit,
				      const struct registers *registers, struct memory *memory)
{
	struct cursor saved = cursor_over(&registers->user, sizeof(registers->user));
	uint64_t sum = operand_sum(operand, saved, hit->bias);
	uint64_t value = 0;

	if (operand->kind == OPERAND_VALUE)
		memcpy(&value, &sum, operand->size);
	else if (operand->kind == OPERAND_UNKNOWN ||
		 memory->read(memory, hit->arch == ARCH_I386 ? (uint32_t)sum : sum, &value,
			      operand->size) < operand->size)
		return (struct probe_arg){.unknown = true};
	return (struct probe_arg){
		.value = operand->is_signed ? sign_extend(value, operand->size) : (int64_t)value,
		.is_unsigned = !operand->is_signed,
	};
}

void probe_fetch(struct probe_event *probe, const struct hit *hit,
		 const struct registers *registers, struct memory *memory, size_t limit)
{
	const struct probe_site *site = hit->site;

	*probe = (struct probe_event){.provider = site->provider,
				      .name = site->name,
				      .arg_count = (uint32_t)site->operand_count};
	for (size_t i = 0; i < site->operand_count; i++) {
		struct probe_arg *arg = &probe->args[i];

		*arg = fetch_integer(&site->operands[i], hit, registers, memory);

		uint64_t address =
			hit->arch == ARCH_I386 ? (uint32_t)arg->value : (uint64_t)arg->value;

		if (site->strings >> i & 1 && address)
			arg->string = fetch_string(memory, address, limit);
	}
}

void probe_release(struct probe_event *probe)
{
	for (size_t i = 0; i < probe->arg_count; i++)
		text_release(&probe->args[i].string);
}
