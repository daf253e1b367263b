#include "unwind/demangle.h"

/* Keeps libiberty.h out: it declares an xmalloc() and more of its own, and is not needed. */
#define LIBIBERTY_H
#if __has_include(<libiberty/demangle.h>)
#include <libiberty/ansidecl.h>
#include <libiberty/demangle.h>
#else /* Red Hat and Alpine */
#include <ansidecl.h>
#include <demangle.h>
#endif
#include <pthread.h>
#include <setjmp.h>
#include <signal.h>

#include "base/buffer.h"
#include "base/match.h"

enum {
	/* libiberty refuses longer C++ names by default, since it keeps its work on the stack. */
	SHORT_NAME = 1024,
	STACK_PER_BYTE = 1024,
	/* Back references let a short name stand for one of exponential length. */
	MAX_RESULT = 1 << 20,
};

typedef int demangler(const char *symbol, int options, demangle_callbackref append, void *argument);

struct demangle_job {
	const char *symbol;
	struct buffer result;
	bool done;
	jmp_buf too_long;
};

bool is_mangled(const char *symbol)
{
	return has_prefix(symbol, "_Z") || has_prefix(symbol, "_R");
}

static void append(const char *part, size_t size, void *argument)
{
	struct demangle_job *job = argument;

	if (job->result.size + size > MAX_RESULT)
		longjmp(job->too_long, 1);
	buffer_put(&job->result, part, size);
}

static bool try_demangler(struct demangle_job *job, demangler *run, int options)
{
	job->result.size = 0;
	if (setjmp(job->too_long))
		return false;
	return run(job->symbol, options, append, job);
}

static void *run_job(void *argument)
{
	struct demangle_job *job = argument;
	int cxx = DMGL_ANSI | DMGL_NO_RECURSE_LIMIT;

	/*
	 * Rust first: its older names are valid C++ names too. Last, C++ without the
	 * parameters, of which libiberty prints no more than about a thousand.
	 */
	job->done = try_demangler(job, rust_demangle_callback, 0) ||
		    try_demangler(job, cplus_demangle_v3_callback, cxx | DMGL_PARAMS) ||
		    try_demangler(job, cplus_demangle_v3_callback, cxx);
	return NULL;
}

static void run_on_large_stack(struct demangle_job *job, size_t size)
{
	pthread_attr_t attributes;
	pthread_t thread;
	sigset_t all;
	sigset_t former;

	if (pthread_attr_init(&attributes))
		return;
	/* Signals are for the tracing thread. */
	sigfillset(&all);
	pthread_sigmask(SIG_SETMASK, &all, &former);
	if (pthread_attr_setstacksize(&attributes, size) == 0 &&
	    pthread_create(&thread, &attributes, run_job, job) == 0)
		pthread_join(thread, NULL);
	pthread_sigmask(SIG_SETMASK, &former, NULL);
	pthread_attr_destroy(&attributes);
}

struct text *demangle(const char *symbol)
{
	size_t length = MIN(strcspn(symbol, "@"), MAX_RESULT);

	if (!is_mangled(symbol))
		return text_new(symbol, length);

	/* A compiler's copy of a function, such as NAME.cold, is still that function. */
	const char *suffix = strrchr(symbol, 'E');
	size_t kept = strstr(symbol, "17h") && suffix ? (size_t)(suffix - symbol) : 0;
	AUTO_FREE char *bare = xstrndup(symbol, MIN(length, kept + strcspn(symbol + kept, ".")));
	struct demangle_job job = {.symbol = bare};

	if (length <= SHORT_NAME)
		run_job(&job);
	else
		run_on_large_stack(&job, (length + SHORT_NAME) * STACK_PER_BYTE);

	struct text *name =
		job.done ? text_new(job.result.data, job.result.size) : text_new(symbol, length);

	buffer_deinit(&job.result);
	return name;
}
