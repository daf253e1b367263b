#include "analyze/rule_list.h"

#define RULE(name) extern const struct finding_rule name##_rule;
#include "analyze/rules/list.def"
#undef RULE

const struct finding_rule *const rules[RULE_COUNT] = {
#define RULE(name) &name##_rule,
#include "analyze/rules/list.def"
#undef RULE
};
