/* The meaning of each row agrees with its other columns, and with its variants' meaning. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdio.h>

#include <cmocka.h>

#include "event/arguments.h"
#include "event/layout.h"

#define EACH_ROW(row)                                                                              \
	for (const struct call *row = call_by_id(0); row; row = call_by_id(row->id + 1))
#define REQUIRE(row, condition) require(row, condition, #condition)

static void require(const struct call *row, bool holds, const char *condition)
{
	if (!holds)
		fail_msg("%s: not %s", row->name, condition);
}

/*
 * Holds each call whose name is another's with this prefix and suffix to that call's meaning,
 * with the `added` properties. Returns how many there are.
 */
static int check_variants(const char *prefix, const char *suffix, unsigned added)
{
	int count = 0;

	EACH_ROW(row)
	{
		AUTO_FREE char *name = xasprintf("%s%s%s", prefix, row->name, suffix);
		const struct call *variant = call_by_name(name);

		if (!variant)
			continue;
		REQUIRE(variant, variant->action == row->action && variant->op == row->op);
		REQUIRE(variant, !((variant->properties ^ (row->properties | added)) &
				   ~PROPERTY_NOT_REEXECUTED));
		count++;
	}
	return count;
}

static void variants_mean_the_same(UNUSED void **state)
{
	static const char *const affixes[][2] = {
		{"", "64"},  {"", "32"},   {"", "_64"},	 {"", "_time64"}, {"", "at"},
		{"", "at2"}, {"", "3"},	   {"", "4"},	 {"", "v"},	  {"old", ""},
		{"f", "at"}, {"f", "at2"}, {"_new", ""},
	};

	for (size_t i = 0; i < ARRAY_SIZE(affixes); i++)
		assert_true(check_variants(affixes[i][0], affixes[i][1], 0) > 0);
}

static void variants_with_an_l_do_not_follow_links(UNUSED void **state)
{
	assert_true(check_variants("l", "", PROPERTY_NO_FOLLOW) >= 8);
}

static bool has_argument(const struct call *row, enum arg_kind kind, enum arg_role role)
{
	for (size_t i = 0; i < row->arg_count; i++)
		if (row->args[i].kind == kind && row->args[i].role == role)
			return true;
	return false;
}

static bool returns_pair(const struct call *row)
{
	for (size_t i = 0; i < row->arg_count; i++)
		if (row->args[i].kind == ARG_ARRAY && row->args[i].detail == LAYOUT_new_fd)
			return true;
	return false;
}

static void each_meaning_has_the_arguments_that_it_needs(UNUSED void **state)
{
	EACH_ROW(row)
	{
		unsigned is = row->properties;

		if (is & (PROPERTY_NO_FOLLOW | PROPERTY_CREATES | PROPERTY_REMOVES))
			REQUIRE(row, has_argument(row, ARG_PATH, ROLE_SOURCE));
		if (is & PROPERTY_RENAMES)
			REQUIRE(row, has_argument(row, ARG_PATH, ROLE_TARGET));
		if (is & PROPERTY_MOVES_OFFSET)
			REQUIRE(row, has_argument(row, ARG_FD, ROLE_SOURCE));
		if (is & (PROPERTY_RECEIVE_TIMEOUT | PROPERTY_SEND_TIMEOUT))
			REQUIRE(row, row->args[0].kind == ARG_FD);
		if (row->action == DOES_WAIT_FOR_EVENTS)
			REQUIRE(row, call_arg_index(row, "timeout") >= 0);
		if (row->action == DOES_SEEK && row->result != RET_OFFSET)
			REQUIRE(row, call_arg_index(row, "result") >= 0);
		REQUIRE(row, (row->action == DOES_MAKE_PAIR) == returns_pair(row));
	}
}

static void each_meaning_agrees_with_the_op_and_classes(UNUSED void **state)
{
	EACH_ROW(row)
	{
		REQUIRE(row, (row->action == DOES_STAT) == !!(row->classes & CLASS_STAT));
		REQUIRE(row, (row->action == DOES_SEEK) == (row->op == OP_SEEK));
		REQUIRE(row, (row->action == DOES_COPY) == (row->op == OP_COPY));
		REQUIRE(row, (row->action == DOES_MAP) == (row->op == OP_MAP));
		REQUIRE(row, (row->action == DOES_WAIT_FOR_EVENTS) == (row->op == OP_WAIT));
		if (row->classes & CLASS_LSTAT)
			REQUIRE(row, row->properties & PROPERTY_NO_FOLLOW);
		if (row->op == OP_READ || row->op == OP_WRITE)
			REQUIRE(row, row->action != DOES_OTHER);
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(variants_mean_the_same),
		cmocka_unit_test(variants_with_an_l_do_not_follow_links),
		cmocka_unit_test(each_meaning_has_the_arguments_that_it_needs),
		cmocka_unit_test(each_meaning_agrees_with_the_op_and_classes),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
