/* The facts about blocked threads and about the processes that -p found. */
#pragma once

#include "event/fact.h"

/* Traces store these values: only append. */
enum hang_fact {
	FACT_BLOCKED = 32,
	FACT_OPEN_FD,
	FACT_CHILDREN_LEFT_OUT,
};
