#include "unwind/walk.h"

#include <unistd.h>

#include "tracee/memory.h"
#include "unwind/code.h"
#include "unwind/step_libdw.h"

/* Frames that a runtime leaves out count towards this limit alone. */
enum { MAX_STEPS = 4 * STACK_MAX_DEPTH };

static void invalidate_proof(struct stack_walk *walk)
{
	if (walk->proof)
		walk->proof->valid = false;
}

/* Keeps the words in rising order. They come nearly so. */
static void add_to_proof(struct unwind_proof *proof, uint64_t address, uint64_t value)
{
	size_t place = proof->count;

	while (place && proof->words[place - 1].address > address)
		place--;
	if (place && proof->words[place - 1].address == address)
		return;
	if (address < proof->sp || proof->count == UNWIND_PROOF_WORDS) {
		proof->valid = false;
		return;
	}
	memmove(&proof->words[place + 1], &proof->words[place],
		(proof->count++ - place) * sizeof(proof->words[0]));
	proof->words[place].address = address;
	proof->words[place].value = value;
}

bool walk_read_word(struct stack_walk *walk, uint64_t address, uint64_t *value)
{
	if (!memory_cache_word(walk->memory, address, walk->registers.machine->word, value)) {
		/* A proof cannot say that an address is unreadable. */
		invalidate_proof(walk);
		return false;
	}
	if (walk->proof && walk->proof->valid)
		add_to_proof(walk->proof, address, *value);
	return true;
}

static void set_register(struct stack_walk *walk, unsigned number, uint64_t value)
{
	walk->registers.value[number] = value;
	walk->on_stack &= ~(1U << number);
	walk->original &= ~(1U << number);
}

static void set_saved(struct stack_walk *walk, unsigned number, uint64_t address)
{
	set_register(walk, number, address);
	walk->on_stack |= 1U << number;
}

static bool get_register(struct stack_walk *walk, unsigned number, uint64_t *value)
{
	*value = walk->registers.value[number];
	if (walk->on_stack >> number & 1) {
		if (!walk_read_word(walk, *value, value))
			return false;
		set_register(walk, number, *value);
	} else if (walk->proof && (walk->original >> number & 1)) {
		if (number == walk->registers.machine->fp)
			walk->proof->used_registers |= 1 << PROOF_FP;
		else if (number == walk->registers.machine->ra &&
			 walk->registers.machine->arch == ARCH_AARCH64)
			walk->proof->used_registers |= 1 << PROOF_LINK;
		else
			invalidate_proof(walk);
	}
	return true;
}

/* Enters the caller, whose stack pointer is `sp`. Stacks grow down, which rules out a loop. */
static enum walk_outcome return_to(struct stack_walk *walk, uint64_t sp)
{
	struct dwarf_registers *registers = &walk->registers;
	const struct machine *machine = registers->machine;
	uint64_t former = registers->value[machine->sp];
	bool is_innermost = walk->count == 1 || walk->exact;

	if (sp < former || (sp == former && !is_innermost) ||
	    !get_register(walk, machine->ra, &registers->ip))
		return WALK_LOST;
	set_register(walk, machine->sp, sp);
	return WALK_STEPPED;
}

bool walk_frame_pointer(struct stack_walk *walk, uint64_t *fp)
{
	return get_register(walk, walk->registers.machine->fp, fp);
}

enum walk_outcome walk_return(struct stack_walk *walk, uint64_t ip, uint64_t sp, uint64_t fp_slot)
{
	const struct machine *machine = walk->registers.machine;

	if (!ip)
		return WALK_OUTERMOST;
	if (fp_slot)
		set_saved(walk, machine->fp, fp_slot);
	set_register(walk, machine->ra, ip);
	walk->by_frame_pointer = false;
	return return_to(walk, sp);
}

static bool find_cfa(struct stack_walk *walk, const struct unwind_rule *rule, uint64_t *cfa)
{
	const struct machine *machine = walk->registers.machine;
	unsigned base = rule->cfa_register;
	int64_t offset = rule->cfa_offset;

	/*
	 * On aarch64 a frame record may lie anywhere in its frame, so following one leaves
	 * the stack pointer unknown. The frame pointer leads to this function's own record.
	 */
	if (machine->arch == ARCH_AARCH64 && walk->by_frame_pointer && base == machine->sp) {
		for (size_t i = 0; i < rule->saved_count; i++) {
			if (rule->saved[i].number == machine->fp) {
				base = machine->fp;
				offset = -(int64_t)rule->saved[i].offset;
			}
		}
	}
	if (!get_register(walk, base, cfa))
		return false;
	*cfa += (uint64_t)offset;
	return true;
}

static enum walk_outcome step_by_rule(struct stack_walk *walk, const struct unwind_rule *rule)
{
	uint64_t cfa;

	if (!find_cfa(walk, rule, &cfa))
		return WALK_LOST;
	for (size_t i = 0; i < rule->saved_count; i++)
		set_saved(walk, rule->saved[i].number, cfa + (uint64_t)rule->saved[i].offset);
	walk->by_frame_pointer = false;
	return return_to(walk, cfa);
}

static enum walk_outcome step_by_frame_pointer(struct stack_walk *walk)
{
	const struct machine *machine = walk->registers.machine;
	uint64_t fp;

	if (!get_register(walk, machine->fp, &fp))
		return WALK_LOST;
	/* Only in a chain of frame pointers does zero mean the end. */
	if (!fp)
		return walk->by_frame_pointer ? WALK_OUTERMOST : WALK_LOST;
	if (fp % machine->word || fp < walk->registers.value[machine->sp])
		return WALK_LOST;
	set_saved(walk, machine->fp, fp);
	set_saved(walk, machine->ra, fp + machine->word);
	walk->by_frame_pointer = true;

	enum walk_outcome outcome = return_to(walk, fp + 2 * (uint64_t)machine->word);

	return outcome == WALK_STEPPED && !walk->registers.ip ? WALK_OUTERMOST : outcome;
}

static bool step_by_library(struct stack_walk *walk, const struct code_region *region, bool exact)
{
	struct dwarf_registers *registers = &walk->registers;
	struct unwind_step step = {registers, walk->memory, region->bias, registers->ip - !exact};
	struct module *module = region->module;
	uint64_t value;

	invalidate_proof(walk);
	for (unsigned number = 0; number < registers->machine->count; number++)
		if (!get_register(walk, number, &value))
			set_register(walk, number, 0);
	if (!step_libunwind(walk->libunwind, walk->maps->generation, region, &step) &&
	    !step_libdw(&module->contents.libdw, module->image, &step))
		return false;
	walk->by_frame_pointer = false;
	return true;
}

/*
 * A system call stub without unwind information, such as glibc's clone, has no
 * frame of its own: its return address is where the call left it.
 */
static bool step_from_stub(struct stack_walk *walk)
{
	const struct machine *machine = walk->registers.machine;
	uint64_t sp = walk->registers.value[machine->sp];
	uint64_t ip;

	if (machine->arch == ARCH_AARCH64)
		return walk->frames[0].module->role == ROLE_LIBC &&
		       return_to(walk, sp) == WALK_STEPPED;

	/* On i386 it has first saved the registers that carry its arguments. */
	for (unsigned saved = 0; saved <= (machine->arch == ARCH_I386 ? 4 : 0); saved++) {
		if (!walk_read_word(walk, sp, &ip))
			return false;
		sp += machine->word;

		const struct code_region *region = maps_find(walk->maps, walk->memory->tid, ip);

		if (region && region->module &&
		    code_follows_call(region->module->image, ip - region->bias)) {
			set_register(walk, machine->ra, ip);
			return return_to(walk, sp) == WALK_STEPPED;
		}
	}
	return false;
}

/*
 * Python's trampolines keep no frame pointer. But what follows their call,
 * "add $SIZE, %rsp; ret", tells where the return address is.
 */
static enum walk_outcome step_from_jit(struct stack_walk *walk)
{
	const struct dwarf_registers *registers = &walk->registers;
	const struct machine *machine = registers->machine;
	uint8_t code[5];

	if (machine->arch != ARCH_X86_64 || walk->by_frame_pointer ||
	    memory_read(walk->memory->tid, registers->ip, code, sizeof(code)) < sizeof(code) ||
	    memcmp(code, "\x48\x83\xc4", 3) != 0 || code[4] != 0xc3)
		return step_by_frame_pointer(walk);

	uint64_t place = registers->value[machine->sp] + code[3];

	set_saved(walk, machine->ra, place);
	return return_to(walk, place + machine->word);
}

static enum walk_outcome step(struct stack_walk *walk, const struct code_region *region,
			      const struct location *location)
{
	if (!location)
		return step_from_jit(walk);

	const struct unwind_rule *rule = &location->rule;

	if (rule->kind == RULE_OFFSETS)
		return step_by_rule(walk, rule);
	if (rule->kind == RULE_OUTERMOST)
		return WALK_OUTERMOST;
	if (rule->kind == RULE_COMPLEX ? step_by_library(walk, region, location->exact)
				       : walk->count == 1 && step_from_stub(walk))
		return WALK_STEPPED;
	return step_by_frame_pointer(walk);
}

static struct raw_frame identify(struct stack_walk *walk, const struct code_region *region)
{
	struct raw_frame frame = {.ip = walk->registers.ip,
				  .sp = walk->registers.value[walk->registers.machine->sp]};
	struct module *module = region->module;

	/* A 64-bit program may run 32-bit code, for which its tables do not hold. */
	if (!module || module->image->arch != walk->registers.machine->arch) {
		frame.is_jit = !module;
		return frame;
	}

	uint64_t address = frame.ip - region->bias;

	/* At a breakpoint, aarch64 stops before the instruction. */
	if (walk->count == 0 && module->image->arch == ARCH_AARCH64)
		walk->exact = !code_follows_svc(module->image, address);
	frame.module = module;
	frame.location = module_locate(module, walk->memory->tid, address, walk->exact);
	return frame;
}

static enum walk_outcome add_frames(struct stack_walk *walk)
{
	struct dwarf_registers *registers = &walk->registers;

	for (size_t steps = 0; steps < MAX_STEPS; steps++) {
		registers->ip &= ~walk->signature_mask;

		struct code_region *region =
			maps_find(walk->maps, walk->memory->tid, registers->ip - !walk->exact);

		if (!region)
			return WALK_LOST;
		if (walk->count >= walk->reach)
			break;

		struct raw_frame frame = identify(walk, region);
		enum walk_outcome outcome = walk->step_runtime(walk, region, &frame);
		bool is_native = outcome == WALK_DECLINED;

		if (is_native) {
			if (!frame.location)
				invalidate_proof(walk);
			walk->frames[walk->count++] = frame;
			outcome = step(walk, region, frame.location);
		}
		if (outcome != WALK_STEPPED)
			return outcome;
		walk->exact = is_native && frame.location && frame.location->rule.signal_frame;
	}
	return WALK_STEPPED;
}

/*
 * A walk that is lost may have followed a stray pointer into memory that is later unmapped,
 * and the recorder would fault there when it checks the proof. Only the main thread's stack
 * and the page of the stack pointer are sure to stay.
 */
static bool proof_stays_readable(const struct stack_walk *walk)
{
	const struct unwind_proof *proof = walk->proof;
	uint64_t page_end = (proof->sp | ((uint64_t)getpagesize() - 1)) + 1;

	for (size_t i = 0; i < proof->count; i++) {
		uint64_t end = proof->words[i].address + sizeof(proof->words[i].value);
		const struct mapping *mapping =
			mappings_find(&walk->maps->mappings, proof->words[i].address);

		if (end > page_end &&
		    !(mapping && end <= mapping->end && strcmp(mapping->path, "[stack]") == 0))
			return false;
	}
	return true;
}

void walk_stack(struct stack_walk *walk)
{
	const struct dwarf_registers *registers = &walk->registers;
	const struct machine *machine = registers->machine;
	struct unwind_proof *proof = walk->proof;

	walk->count = 0;
	walk->on_stack = 0;
	walk->original = ~(1U << machine->sp);
	walk->exact = false;
	walk->by_frame_pointer = false;
	if (proof) {
		proof->valid = machine->word == sizeof(uint64_t);
		proof->is_withheld = false;
		proof->used_registers = 0;
		proof->ip = registers->ip;
		proof->sp = registers->value[machine->sp];
		proof->registers[PROOF_FP] = registers->value[machine->fp];
		proof->registers[PROOF_LINK] = registers->value[machine->ra];
		proof->count = 0;
	}

	enum walk_outcome outcome = add_frames(walk);

	if (walk->count == 0) {
		walk->frames[walk->count++] = (struct raw_frame){.ip = registers->ip};
		invalidate_proof(walk);
	}
	walk->truncated = outcome != WALK_OUTERMOST;
	walk->lost = outcome == WALK_LOST;
	if (walk->lost && proof && !proof_stays_readable(walk))
		invalidate_proof(walk);
}
