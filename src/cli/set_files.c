/* The value of --files. */
#include "cli/setters.h"
#include "filetree/net_effect.h"

int set_file_uses(const struct option_setting *setting)
{
	struct choice choices[PATH_USE_COUNT + 1] = {0};
	AUTO_FREE char *list = setting->value ? xstrdup(setting->value) : NULL;
	unsigned *uses = setting->field;

	for (unsigned bit = 0; bit < PATH_USE_COUNT; bit++)
		choices[bit] = (struct choice){path_use_name(bit), 1 << bit};
	if (!list)
		*uses = ALL_PATH_USES;
	for (char *rest = list, *word; (word = strsep(&rest, ","));) {
		int use = choose(setting, word, choices);

		if (use < 0)
			return -1;
		*uses |= (unsigned)use;
	}
	return 0;
}
