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

void put_calls(struct buffer *out, const struct rule_tally *sum, const char *adjective)
{
	struct named_count first = sum->names[0], second = sum->names[1];

	if (first.calls + second.calls < sum->calls) {
		buffer_printf(out, "%s %s%s and other calls", show_count((uint64_t)sum->calls).text,
			      adjective, sum->call);
		return;
	}
	if (second.calls > first.calls ||
	    (second.calls == first.calls && strcmp(second.name, first.name) < 0)) {
		first = sum->names[1];
		second = sum->names[0];
	}
	buffer_printf(out, "%s %s%s", show_count((uint64_t)first.calls).text, adjective,
		      first.name);
	if (second.calls)
		buffer_printf(out, " and %s %s", show_count((uint64_t)second.calls).text,
			      second.name);
	buffer_puts(out, " calls");
}

const char *cause_path(const struct cause *cause)
{
	return cause->file ? cause->file->key.row->key->data : "";
}

int64_t saves_all(const struct rule_tally *sum)
{
	return sum->time;
}
