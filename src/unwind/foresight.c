/*
 * A native walk only adds offsets to stack addresses, and looks return addresses up in modules. So
 * its proof stays true if all stack addresses move by one distance, and each module by its own.
 * A stack that is foreseen wrongly does no harm: its proof is never met.
 */
#include "unwind/foresight.h"

enum { MAX_PROGRAMS = 256, MAX_MODULES = 32, MAX_WORDS = 128 };
/* No other mapping comes this close to the top of the main thread's stack. */
enum { MAX_DEPTH = 1 << 20 };

/* What a value is relative to: one of these, or a module by its index in the program. */
enum { BASE_ZERO = MAX_MODULES, BASE_STACK };

struct relative {
	uint32_t base;
	int32_t offset;
};

struct stack_pattern {
	struct stack *stack;
	UT_hash_handle hh;
	struct pattern_key {
		struct relative ip, sp, registers[PROOF_REGISTERS];
		uint32_t used_registers, count;
		struct {
			struct relative address, value;
		} words[MAX_WORDS]; /* only `count` are allocated */
	} key;
};

struct program_stacks {
	char name[16];
	struct known_module {
		struct module_key key;
		uint64_t inode; /* as the maps file gives it */
	} modules[MAX_MODULES];
	size_t module_count;
	struct stack_pattern *patterns; /* in the order of their bits in `is_given` */
	UT_hash_handle hh;
};

void foresight_start(struct foresight *foresight, struct program_stacks **programs,
		     const char *name, uint64_t first_sp)
{
	struct program_stacks *program;
	size_t size = strnlen(name, sizeof(program->name));

	HASH_FIND(hh, *programs, name, size, program);
	if (!program && HASH_COUNT(*programs) < MAX_PROGRAMS) {
		program = NEW(struct program_stacks);
		memcpy(program->name, name, size);
		HASH_ADD(hh, *programs, name, size, program);
	}
	*foresight = (struct foresight){.program = program, .first_sp = first_sp};
}

static void pattern_free(struct stack_pattern *pattern)
{
	stack_unref(pattern->stack);
	free(pattern);
}

static void program_free(struct program_stacks *program)
{
	HASH_RELEASE(program->patterns, pattern_free);
	free(program);
}

void foresight_free_programs(struct program_stacks **programs)
{
	HASH_RELEASE(*programs, program_free);
}

static bool is_module(const struct code_region *region, const struct known_module *known)
{
	return region && region->module &&
	       memcmp(&region->module->key, &known->key, sizeof(known->key)) == 0;
}

static bool relate_to_stack(const struct foresight *foresight, uint64_t address,
			    struct relative *relative)
{
	*relative = (struct relative){BASE_STACK, (int32_t)(address - foresight->first_sp)};
	return foresight->first_sp - address < MAX_DEPTH;
}

/* False if the value is neither zero, nor in the main thread's stack, nor a return address. */
static bool relate(const struct foresight *foresight, const struct stack_walk *walk, uint64_t value,
		   struct relative *relative)
{
	struct program_stacks *program = foresight->program;
	uint32_t index = 0;

	if (relate_to_stack(foresight, value, relative))
		return true;
	*relative = (struct relative){BASE_ZERO, 0};
	if (!value)
		return true;

	const struct code_region *region =
		maps_find_known(walk->maps, walk->memory->tid, value - 1);

	if (!region || !region->module || value - region->bias > INT32_MAX)
		return false;
	while (index < program->module_count && !is_module(region, &program->modules[index]))
		index++;
	if (index == MAX_MODULES)
		return false;
	if (index == program->module_count)
		program->modules[program->module_count++] =
			(struct known_module){region->module->key, region->mapping->inode};
	*relative = (struct relative){index, (int32_t)(value - region->bias)};
	return true;
}

/* A language runtime's frames depend on its heap, and a stack that was cut short may hide some. */
static bool is_whole_and_native(const struct stack_walk *walk)
{
	for (size_t i = 0; i < walk->count; i++)
		if (!walk->frames[i].location || walk->frames[i].in_runtime)
			return false;
	return !walk->truncated;
}

static bool make_key(const struct foresight *foresight, const struct stack_walk *walk,
		     struct pattern_key *key)
{
	const struct unwind_proof *proof = walk->proof;

	key->used_registers = proof->used_registers;
	key->count = (uint32_t)proof->count;
	if (proof->count > MAX_WORDS || !relate_to_stack(foresight, proof->sp, &key->sp) ||
	    !relate(foresight, walk, proof->ip, &key->ip))
		return false;
	for (size_t i = 0; i < PROOF_REGISTERS; i++)
		if (!relate(foresight, walk,
			    proof->used_registers >> i & 1 ? proof->registers[i] : 0,
			    &key->registers[i]))
			return false;
	for (size_t i = 0; i < proof->count; i++)
		if (!relate_to_stack(foresight, proof->words[i].address, &key->words[i].address) ||
		    !relate(foresight, walk, proof->words[i].value, &key->words[i].value))
			return false;
	return true;
}

/* False if it was already. */
static bool mark_given(struct foresight *foresight, size_t index)
{
	uint8_t before = foresight->is_given[index / 8];

	foresight->is_given[index / 8] |= 1U << index % 8;
	return foresight->is_given[index / 8] != before;
}

void foresight_learn(struct foresight *foresight, const struct stack_walk *walk,
		     struct stack *stack)
{
	struct program_stacks *program = foresight->program;
	struct stack_pattern *pattern;
	struct pattern_key key;

	if (!program || HASH_COUNT(program->patterns) == MAX_PATTERNS || !walk->proof ||
	    !walk->proof->valid || !is_whole_and_native(walk) || !make_key(foresight, walk, &key))
		return;

	size_t size = offsetof(struct pattern_key, words) + key.count * sizeof(key.words[0]);

	HASH_FIND(hh, program->patterns, &key, size, pattern);
	if (pattern)
		return;
	mark_given(foresight, HASH_COUNT(program->patterns));
	pattern = xcalloc(1, offsetof(struct stack_pattern, key) + size);
	pattern->stack = stack_ref(stack);
	memcpy(&pattern->key, &key, size);
	HASH_ADD_KEYPTR(hh, program->patterns, &pattern->key, size, pattern);
}

/* Where a process has what its program's patterns are relative to. */
struct placing {
	const struct program_stacks *program;
	struct maps *maps;
	pid_t tid;
	uint64_t bases[BASE_STACK + 1];
};

/* Only a file with the right inode number is looked at, since that means opening it. */
static uint64_t find_bias(const struct placing *placing, const struct known_module *known)
{
	const struct mappings *mappings = &placing->maps->mappings;

	for (size_t i = 0; i < mappings->count; i++) {
		const struct code_region *region =
			mappings->items[i].executable && mappings->items[i].inode == known->inode
				? maps_find_known(placing->maps, placing->tid,
						  mappings->items[i].start)
				: NULL;

		if (is_module(region, known))
			return region->bias;
	}
	return 0;
}

/* False if the value would be a return address, but its module is not there. */
static bool place(const struct placing *placing, struct relative relative, uint64_t *value)
{
	*value = placing->bases[relative.base] + (uint64_t)(int64_t)relative.offset;
	if (relative.base >= MAX_MODULES)
		return true;

	const struct code_region *region = maps_find_known(placing->maps, placing->tid, *value - 1);

	return is_module(region, &placing->program->modules[relative.base]) &&
	       region->bias == placing->bases[relative.base];
}

static bool make_proof(const struct placing *placing, const struct pattern_key *key,
		       struct unwind_proof *proof)
{
	bool fits = place(placing, key->ip, &proof->ip) && place(placing, key->sp, &proof->sp);

	for (size_t i = 0; fits && i < PROOF_REGISTERS; i++)
		fits = place(placing, key->registers[i], &proof->registers[i]);
	for (size_t i = 0; fits && i < key->count; i++)
		fits = place(placing, key->words[i].address, &proof->words[i].address) &&
		       place(placing, key->words[i].value, &proof->words[i].value);
	proof->valid = fits;
	proof->is_withheld = false;
	proof->used_registers = (uint8_t)key->used_registers;
	proof->count = key->count;
	return fits;
}

void foresight_give(struct foresight *foresight, struct maps *maps, pid_t tid, proof_taker take,
		    void *context)
{
	const struct program_stacks *program = foresight->program;

	if (!program || foresight->reloads == maps->reloads)
		return;
	foresight->reloads = maps->reloads;

	struct placing placing = {program, maps, tid, {[BASE_STACK] = foresight->first_sp}};
	struct unwind_proof proof;
	size_t index = 0;

	for (size_t i = 0; i < program->module_count; i++)
		placing.bases[i] = find_bias(&placing, &program->modules[i]);
	for (const struct stack_pattern *pattern = program->patterns; pattern;
	     pattern = pattern->hh.next, index++)
		if (make_proof(&placing, &pattern->key, &proof) && mark_given(foresight, index))
			take(context, pattern->stack, &proof);
}
