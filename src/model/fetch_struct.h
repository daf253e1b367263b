/* Structs, and arrays of them. Each function returns false if it could read nothing. */
#pragma once

#include "event/layout.h"
#include "model/fetcher.h"

bool fetch_struct(struct fetcher *fetcher, uint64_t address, enum layout_id id);
/* As many of the elements as are readable. */
bool fetch_array(struct fetcher *fetcher, uint64_t address, enum layout_id id, uint64_t count);
/* See event/target.h. `count` is that of a list. */
bool fetch_target(struct fetcher *fetcher, const struct call_arg *arg, uint64_t address,
		  uint64_t count);
