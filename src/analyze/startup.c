#include "analyze/startup.h"

enum {
	/* A process that makes more calls on such files than this is working on them. */
	SYSTEM_CALLS_MAX = 400,
	/* The loader reads no more of a library than its headers. */
	HEADER_MAX = 1024,
};

bool call_is_startup(const struct event *event, struct process_state *process,
		     const struct call_site *site, const struct file_state *file)
{
	const struct call_event *call = &event->call;

	if (file && file->runtime == RUNTIME_JIT)
		return true;
	if (call->op == OP_WRITE || call->op == OP_COPY || call->op == OP_SYNC)
		return false;
	if (site->in_loader || call->row->classes & CLASS_PROCESS)
		return file != NULL;
	switch (file ? file->runtime : RUNTIME_NONE) {
	case RUNTIME_SYSTEM:
		return ++process->system_calls <= SYSTEM_CALLS_MAX;
	case RUNTIME_LIBRARY:
		return !event->stack && call->bytes <= HEADER_MAX;
	case RUNTIME_LANGUAGE:
		return MAX(process->software, site->first_software) >= SOFTWARE_PYTHON;
	default:
		return false;
	}
}
