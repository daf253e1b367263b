/* Call sites: the many stacks of a trace, reduced to the lines of code that they blame. */
#pragma once

#include "analyze/rows.h"
#include "analyze/software.h"
#include "base/buffer.h"
#include "base/hash.h"
#include "event/sink.h"

struct call_site {
	struct row row;		   /* its key is the label: "log_line (log.c:31)" */
	struct stack *stack;	   /* the first one seen, or NULL */
	const struct frame *frame; /* NULL without a stack */
	/* What findings blame: `frame`, or the line that called into its library without sources.
	 */
	const struct frame *culprit;
	struct text *culprit_label;
	enum software software;	      /* of the frame's module */
	enum software first_software; /* before any late name, so that no snapshot changes it */
	bool in_loader;
	uint64_t opens;	   /* the descriptors that it has made */
	uint64_t revisits; /* those that were used again after it had made others */
	struct text *identity;
	UT_hash_handle hh;
};

enum { SITE_CACHE_SIZE = 4096 };

/* Zero-initialise it. */
struct call_sites {
	struct call_site *table;
	struct late_names names;
	struct {
		uint64_t serial;
		struct call_site *site;
	} cache[SITE_CACHE_SIZE];
};

/* `stack` may be NULL. */
struct call_site *sites_get(struct call_sites *sites, struct stack *stack) NEVER_NULL;
/* Names every site by the late names so far. Several may then have the same label. */
void sites_resolve(struct call_sites *sites);
void sites_deinit(struct call_sites *sites);

/* Appends "func (file.c:31)", "func (module)" or "module+0x1f". Without `line`, edits do not change
 * it.
 */
void frame_put_label(struct buffer *out, const struct frame *frame, bool line);
