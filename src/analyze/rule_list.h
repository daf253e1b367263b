/* rules/list.def as C data. */
#pragma once

#include "analyze/rule.h"

enum {
#define RULE(name) RULE_INDEX_##name,
#include "analyze/rules/list.def"
#undef RULE
	RULE_COUNT
};

extern const struct finding_rule *const rules[RULE_COUNT];
