/* Argument descriptions of every architecture, on any machine. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include "capture/probe/operand.h"

/* Each register holds 0x100 times its place in struct user_regs_struct, plus 1; the 8th is -2. */
static void check(enum arch arch, const char *text, enum operand_kind kind, uint64_t sum)
{
	struct image *image = image_blank();
	struct operand operands[PROBE_MAX_ARGS];
	uint64_t registers[34];

	for (size_t i = 0; i < ARRAY_SIZE(registers); i++)
		registers[i] = i == 7 ? (uint64_t)-2 : 0x100 * i + 1;
	image->arch = arch;
	assert_int_equal(operands_parse(text, image, operands), 1);
	assert_int_equal(operands[0].kind, kind);
	assert_int_equal(operand_sum(operands, cursor_over(registers, sizeof(registers)), 0), sum);
	image_free(image);
}

static void x86_operands_add_up(void **state UNUSED)
{
	check(ARCH_X86_64, "-4@%eax", OPERAND_VALUE, 0xa01);
	check(ARCH_X86_64, "1@%ah", OPERAND_VALUE, 0xa);
	check(ARCH_X86_64, "%r10w", OPERAND_VALUE, 0xfffe);
	check(ARCH_X86_64, "-8@$-5", OPERAND_VALUE, (uint64_t)-5);
	check(ARCH_X86_64, "8@-16(%rbp)", OPERAND_MEMORY, 0x401 - 16);
	check(ARCH_X86_64, "4@8(%rsp,%rbx,4)", OPERAND_MEMORY, 8 + 0x1301 + 4 * 0x501);
	check(ARCH_X86_64, "4@0x10(,%rdi,8)", OPERAND_MEMORY, 16 + 8 * 0xe01);
	check(ARCH_I386, "8@(%esi,%edx)", OPERAND_MEMORY, 0xd01 + 0xc01);
}

static void aarch64_operands_add_up(void **state UNUSED)
{
	check(ARCH_AARCH64, "-4@x3", OPERAND_VALUE, 0x301);
	check(ARCH_AARCH64, "8@xzr", OPERAND_VALUE, 0);
	check(ARCH_AARCH64, "-4@-5", OPERAND_VALUE, (uint64_t)-5);
	check(ARCH_AARCH64, "8@[x30]", OPERAND_MEMORY, 0x1e01);
	check(ARCH_AARCH64, "8@[sp, 24]", OPERAND_MEMORY, 0x1f01 + 24);
	check(ARCH_AARCH64, "8@[x29, #-8]", OPERAND_MEMORY, 0x1d01 - 8);
	check(ARCH_AARCH64, "8@[x1, x2, lsl 3]", OPERAND_MEMORY, 0x101 + 8 * 0x201);
	check(ARCH_AARCH64, "4@[x1, w7, sxtw 2]", OPERAND_MEMORY, 0x101 - 8);
}

static void what_is_not_understood_is_unknown(void **state UNUSED)
{
	static const char *const texts[] = {"8f@%rax", "8@%xmm0",   "16@(%rax)",
					    "8@%fs:8", "8@8(%rip)", "4@missing(%rip)",
					    "4@(%rax", "8@",	    "-@"};
	struct image *image = image_blank();
	struct operand operands[PROBE_MAX_ARGS];

	image->arch = ARCH_X86_64;
	for (size_t i = 0; i < ARRAY_SIZE(texts); i++) {
		assert_int_equal(operands_parse(texts[i], image, operands), 1);
		assert_int_equal(operands[0].kind, OPERAND_UNKNOWN);
	}
	image_free(image);
	check(ARCH_I386, "8@%eax", OPERAND_UNKNOWN, 0);
	check(ARCH_AARCH64, "8@x31", OPERAND_UNKNOWN, 0);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(x86_operands_add_up),
		cmocka_unit_test(aarch64_operands_add_up),
		cmocka_unit_test(what_is_not_understood_is_unknown),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
