#include "analyze/rule.h"

void put_on_files(struct buffer *out, const struct cause *cause)
{
	if (cause->file)
		buffer_printf(out, " on %s", cause->what);
}

void put_transfers(struct buffer *out, const struct rule_tally *sum, const char *noun)
{
	buffer_printf(out, "%s of %s%s", counted(sum->calls, noun).text,
		      sum->least == sum->most ? "" : "about ",
		      in_bytes(sum->bytes / sum->calls).text);
}
