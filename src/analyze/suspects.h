/*
 * The failed calls that may yet explain a failure of the command. One is cleared when its name
 * is found after all, or when its process succeeds. Only the latest are kept.
 */
#pragma once

#include "analyze/module_search.h"
#include "analyze/result.h"
#include "base/hash.h"
#include "event/failure_facts.h"

enum { SUSPECT_PLACES = 64, WITNESS_FACTS = 64, WITNESS_CONNECTS = 4 };

/* One process's failures with one error on one name, in however many directories. */
struct suspect_name {
	struct witness *witness;
	struct name_list *list; /* holds the name: a path's last component, or a port */
	struct text *places[SUSPECT_PLACES]; /* paths or addresses, in order; none for socket() */
	size_t place_count;
	bool has_more_places;

	/* Of the latest call. */
	int error;
	enum call_action action;
	char call[24];
	bool is_lookup;	 /* it took a path or an address, not an fd */
	bool writes;	 /* it was an open for writing */
	bool is_library; /* the name is a shared object's */
	bool is_module;	 /* Python's: no call has failed, see module_search.h */
	bool is_routine; /* every place is one that libc or a runtime tries on its own */
	struct stack *stack;
	struct text *comm;
	int64_t time;
	int64_t step;		/* of its process */
	int64_t steps_to_words; /* until the process next wrote to standard error; or NONE */

	struct suspect_name *prev, *next;	    /* of the process, oldest first */
	struct suspect_name *name_prev, *name_next; /* of the name */
};

struct name_list {
	struct text *name;
	struct suspect_name *suspects;
	UT_hash_handle hh;
};

struct kept_fact {
	enum failure_fact kind;
	int64_t numbers[FACT_NUMBERS];
	struct text *path, *culprit, *holder;
};

/* A process that runs, or that has failed. */
struct witness {
	struct witness_key {
		uint32_t run;
		pid_t pid;
	} key;
	pid_t parent;
	struct ending ending;
	int64_t steps;		   /* its calls that show it going on with its work */
	int64_t child_failed_step; /* when a child last failed; or NONE */
	int64_t spawns_at_end;	   /* the processes that the trace had started when it ended */
	struct buffer words;	   /* the end of its standard error */
	bool is_silenced;	   /* that went to a device such as /dev/null */
	struct suspect_name *suspects;
	size_t suspect_count;
	struct module_search modules;
	struct kept_fact *facts; /* a ring of WITNESS_FACTS, or NULL */
	size_t fact_count;
	/* Connections in progress, whose error comes from a later call. */
	struct connecting {
		int fd;
		struct text *address, *port;
	} connects[WITNESS_CONNECTS];
	size_t connect_count;

	struct witness *prev, *next;
	UT_hash_handle hh;
};

/* Zero-initialise it. */
struct suspects {
	struct witness *running, *latest;
	struct witness *failed; /* a list, oldest first */
	size_t failed_count;
	struct name_list *names;
	int64_t spawns;
};

/* Whether healthy programs meet this error all the time. */
bool error_is_common(int error);

/* Takes every event. */
void suspects_add(struct suspects *suspects, const struct event *event);
void suspects_deinit(struct suspects *suspects);
