#include "export/gaps.h"

#include "base/error.h"
#include "base/units.h"

enum { MOST_MENTIONED = 3 };

void gap_mention(uint64_t *count, const char *output_name, const struct gap_event *gap)
{
	if (++*count <= MOST_MENTIONED)
		notice("%s has a gap that its format cannot show: %s", output_name,
		       gap->reason && gap->reason[0] ? gap->reason : gap_kind_name(gap->kind));
}

void gap_mention_rest(uint64_t count, const char *output_name)
{
	if (count > MOST_MENTIONED)
		notice("%s has %s gaps in all; the json and sqlite formats list them", output_name,
		       show_count(count).text);
}
