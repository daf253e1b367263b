/* The options whose value is a set of numbers: --pid and -e trace-fds=. */
#include "base/error.h"
#include "base/units.h"
#include "cli/setters.h"

/* Reads [!]N,N... Blanks separate too, as pgrep and pidof print them. */
static int add_ids(const struct option_setting *setting, uint64_t least, const char *wanted)
{
	static const char separators[] = ", \t\n";
	struct id_set *set = setting->field;
	size_t marks = strspn(setting->value, "!");
	AUTO_FREE char *list = xstrdup(setting->value + marks);
	bool is_all = strcmp(list, "all") == 0;
	bool inverted = (marks % 2) != is_all;
	char *rest = NULL;

	if (set->given && set->inverted != inverted)
		return fail("%s is given both with and without !; give one list", setting->spelled);
	set->given = true;
	set->inverted = inverted;
	if (is_all || strcmp(list, "none") == 0)
		return 0;
	if (!list[strspn(list, separators)])
		return refuse_value(setting, wanted);
	for (char *word = strtok_r(list, separators, &rest); word;
	     word = strtok_r(NULL, separators, &rest)) {
		uint64_t id;

		if (!parse_uint(word, INT32_MAX, &id) || id < least)
			return refuse_value(setting, wanted);
		if (!id_set_add(set, (int)id))
			return fail("%s takes at most %d numbers; give fewer", setting->spelled,
				    ID_SET_MAX);
	}
	return 0;
}

int set_pids(const struct option_setting *setting)
{
	return add_ids(setting, 1, "process or thread ids with commas, such as 4242,4250");
}

int set_traced_fds(const struct option_setting *setting)
{
	return add_ids(setting, 0, "fd numbers with commas, such as 3,5 or !0,1,2");
}
