/* From a call's number and registers to its row and values. */
#include "model/fetch.h"

#include "base/cursor.h"
#include "event/arguments.h"
#include "event/target.h"

enum { REGISTER_COUNT = 6, MMAP2_UNIT = 4096 };

/* By the first argument of socketcall. */
static const enum call_id socket_calls[] = {
	CALL_socketcall, CALL_socket,	   CALL_bind,	     CALL_connect,    CALL_listen,
	CALL_accept,	 CALL_getsockname, CALL_getpeername, CALL_socketpair, CALL_send,
	CALL_recv,	 CALL_sendto,	   CALL_recvfrom,    CALL_shutdown,   CALL_setsockopt,
	CALL_getsockopt, CALL_sendmsg,	   CALL_recvmsg,     CALL_accept4,    CALL_recvmmsg,
	CALL_sendmmsg,
};

static uint64_t widen_id(uint64_t value, uint64_t all_ones)
{
	return (value & all_ones) == all_ones ? UINT64_MAX : value & all_ones;
}

/* Takes an argument from the registers at *next, and moves past them. */
static inline uint64_t take_value(enum arg_width width, enum arch arch, const uint64_t **next)
{
	bool narrow = arch == ARCH_I386;
	uint64_t value = *(*next)++;

	switch (width) {
	case WIDTH_ULONG:
		return value;
	case WIDTH_LONG:
		return (uint64_t)sign_extend(value, arch_word_size(arch));
	case WIDTH_UINT:
		return (uint32_t)value;
	case WIDTH_INT:
		return (uint64_t)sign_extend(value, sizeof(int32_t));
	case WIDTH_USHORT:
		return (uint16_t)value;
	case WIDTH_ID:
		return widen_id(value, UINT32_MAX);
	case WIDTH_OLD_ID:
		return widen_id(value, narrow ? UINT16_MAX : UINT32_MAX);
	case WIDTH_64:
		return narrow ? value | *(*next)++ << 32 : value;
	case WIDTH_TWO_LONGS:
		(*next)++;
		return narrow ? value | (*next)[-1] << 32 : value;
	case WIDTH_HIGH_LOW:
		return value << 32 | *(*next)++;
	case WIDTH_PAGES:
		return value * MMAP2_UNIT;
	}
	return value;
}

/* Replaces the registers with the 32-bit words at `address`. */
static bool load_block(uint64_t *words, size_t count, uint64_t address, struct memory *memory)
{
	uint32_t block[REGISTER_COUNT];
	size_t size = count * sizeof(block[0]);

	if (memory->read(memory, address, block, size) != size)
		return false;
	for (size_t i = 0; i < count; i++)
		words[i] = block[i];
	return true;
}

static const struct call *unpack_i386(const struct call *row, uint64_t *words,
				      struct memory *memory)
{
	/* A 64-bit program that uses int $0x80 may leave anything in the upper halves. */
	for (size_t i = 0; i < REGISTER_COUNT; i++)
		words[i] = (uint32_t)words[i];

	if (row->id == CALL_socketcall && words[0] && words[0] < ARRAY_SIZE(socket_calls)) {
		const struct call *inner = call_by_id(socket_calls[words[0]]);

		return load_block(words, inner->arg_count, words[1], memory) ? inner : row;
	}
	if ((row->id == CALL_mmap || row->id == CALL_select) &&
	    !load_block(words, row->arg_count, words[0], memory)) {
		/* The call has no arguments to show, and will fail with EFAULT. */
		memset(words, 0, REGISTER_COUNT * sizeof(*words));
		if (row->id == CALL_mmap)
			words[call_arg_index(row, "fd")] = UINT32_MAX;
	}
	return row;
}

bool fetch_identify(struct call_event *call, enum arch arch, uint64_t number,
		    const uint64_t registers[6], struct memory *memory)
{
	const struct call *row = call_by_number(arch, number);
	uint64_t words[REGISTER_COUNT];
	const uint64_t *next = words;

	if (!row)
		return false;
	memcpy(words, registers, sizeof(words));
	if (arch == ARCH_I386)
		row = unpack_i386(row, words, memory);
	call_event_clear(call, row, arch);
	for (size_t i = 0; i < row->arg_count; i++)
		call->args[i].value = take_value(row->args[i].width, arch, &next);

	if (row->id == CALL_clone) {
		call->args[CLONE_ARG_CHILD_TID].value = words[arch == ARCH_X86_64 ? 3 : 4];
		call->args[CLONE_ARG_TLS].value = words[arch == ARCH_X86_64 ? 4 : 3];
	}

	/* A variant's width is known only once its selector is. */
	for (size_t i = 0; i < row->arg_count; i++) {
		if (row->args[i].kind != ARG_VARIANT)
			continue;
		next = &words[i];
		call->args[i].value = take_value(call_arg_at(call, i)->width, arch, &next);
		call->op = call_op(call);
	}
	return true;
}
