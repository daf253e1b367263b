/* Sends the facts that explain failures and hangs. */
#pragma once

#include "capture/account/facts.h"

/* An event of the present moment, for account_send(). Set its `stack` and ids as needed. */
static inline struct event fact_event(const struct tracer *tracer, const struct task *task,
				      const struct fact *fact)
{
	struct event event = account_fact(tracer, task, ACCOUNT_FACT);

	event.account.fact = fact;
	return event;
}
