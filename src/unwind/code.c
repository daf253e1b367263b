#include "unwind/code.h"

#include "unwind/symbols.h"

enum {
	X86_CALL = 0xe8,
	X86_HLT = 0xf4,
	X86_BND = 0xf2,
	/* An opcode and its ModR/M byte, as a little-endian number. */
	X86_CALL_SLOT = 0x15ff,
	X86_JUMP_SLOT = 0x25ff,
	X86_JUMP_EBX_SLOT = 0xa3ff,
	ENTRY_SIZE = 96,
};

#define X86_ENDBR 0xfa1e0ff3U /* endbr32 differs in bit 24 */
#define ARM_BTI_C 0xd503245fU
#define ARM_SVC 0xd4000001U

static uint64_t read_at(const struct image *image, uint64_t address, size_t width)
{
	struct cursor code = image_at(image, address);

	return cursor_le(&code, width);
}

/* Where the 32-bit displacement that ends at `end` leads. */
static uint64_t x86_relative(const struct image *image, uint64_t end)
{
	uint64_t target = end + (uint64_t)sign_extend(read_at(image, end - 4, 4), 4);

	return image->arch == ARCH_I386 ? (uint32_t)target : target;
}

static uint64_t x86_slot(const struct image *image, uint64_t end)
{
	return image->arch == ARCH_I386 ? read_at(image, end - 4, 4) : x86_relative(image, end);
}

/* The slot that a stub in the procedure linkage table jumps through, or 0. */
static uint64_t x86_stub_slot(const struct image *image, uint64_t stub)
{
	if ((read_at(image, stub, 4) & ~(1U << 24)) == X86_ENDBR)
		stub += 4;
	if (read_at(image, stub, 1) == X86_BND)
		stub++;
	if (read_at(image, stub, 2) == X86_JUMP_SLOT)
		return x86_slot(image, stub + 6);
	if (read_at(image, stub, 2) == X86_JUMP_EBX_SLOT && image->arch == ARCH_I386)
		return (uint32_t)(image_dynamic_address(image, DT_PLTGOT) +
				  read_at(image, stub + 2, 4));
	return 0;
}

/* The low `bits` bits as a signed number. */
static uint64_t arm_signed(uint64_t value, unsigned bits)
{
	return (uint64_t)((int64_t)(value << (64 - bits)) >> (64 - bits));
}

/* A stub begins with adrp x16, PAGE and ldr x17, [x16, OFFSET]. */
static uint64_t arm_stub_slot(const struct image *image, uint64_t stub)
{
	if (read_at(image, stub, 4) == ARM_BTI_C)
		stub += 4;

	uint64_t adrp = read_at(image, stub, 4);
	uint64_t ldr = read_at(image, stub + 4, 4);
	uint64_t pages = arm_signed((adrp >> 5 & 0x7ffff) << 2 | (adrp >> 29 & 3), 21);

	if ((adrp & 0x9f00001f) != 0x90000010 || (ldr & 0xffc003ff) != 0xf9400211)
		return 0;
	return (stub & ~UINT64_C(0xfff)) + (pages << 12) + (ldr >> 10 & 0xfff) * 8;
}

/* The target of the direct call that ends at `end`, or 0. */
static uint64_t call_target(const struct image *image, uint64_t end)
{
	if (image->arch != ARCH_AARCH64)
		return read_at(image, end - 5, 1) == X86_CALL ? x86_relative(image, end) : 0;

	uint64_t bl = read_at(image, end - 4, 4);

	return bl >> 26 == 0x25 ? end - 4 + arm_signed(bl, 26) * 4 : 0;
}

static bool follows_slot_call(const struct image *image, uint64_t address)
{
	return image->arch != ARCH_AARCH64 && read_at(image, address - 6, 2) == X86_CALL_SLOT;
}

bool code_follows_call(const struct image *image, uint64_t address)
{
	return call_target(image, address) || follows_slot_call(image, address);
}

struct callee code_callee(const struct image *image, uint64_t address)
{
	bool arm = image->arch == ARCH_AARCH64;
	uint64_t target = call_target(image, address);
	uint64_t slot = 0;

	if (target)
		slot = arm ? arm_stub_slot(image, target) : x86_stub_slot(image, target);
	else if (follows_slot_call(image, address))
		slot = x86_slot(image, address);
	if (slot)
		return (struct callee){.imported = symbols_imported_at(image, slot)};
	return (struct callee){.address = target};
}

uint64_t code_start_function(const struct image *image)
{
	bool arm = image->arch == ARCH_AARCH64;

	for (uint64_t size = 4; size < ENTRY_SIZE; size += arm ? 4 : 1) {
		uint64_t target = call_target(image, image->entry + size);

		if (target && (arm || read_at(image, image->entry + size, 1) == X86_HLT))
			return target;
	}
	return 0;
}

bool code_is_sigreturn(const struct image *image, uint64_t address)
{
	/* Each loads the call's number and makes the call. These are the first eight bytes. */
	static const struct {
		enum arch arch;
		uint64_t mask, code;
	} trampolines[] = {
		{ARCH_X86_64, UINT64_MAX, 0x0f0000000fc0c748},
		{ARCH_I386, UINT64_MAX, 0x80cd00000077b858},
		{ARCH_I386, UINT64_MAX >> 8, 0x80cd000000adb8},
		{ARCH_AARCH64, UINT64_MAX, 0xd4000001d2801168},
	};
	uint64_t code = read_at(image, address, sizeof(code));

	for (size_t i = 0; i < ARRAY_SIZE(trampolines); i++)
		if (trampolines[i].arch == image->arch &&
		    (code & trampolines[i].mask) == trampolines[i].code)
			return true;
	return false;
}

bool code_follows_svc(const struct image *image, uint64_t address)
{
	return read_at(image, address - 4, 4) == ARM_SVC;
}
