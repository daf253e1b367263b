/* A set of process ids or fds that the user has named. Zero stands for all. */
#pragma once

#include "base/util.h"

enum { ID_SET_MAX = 1024 };

struct id_set {
	bool given, inverted;
	size_t count;
	int ids[ID_SET_MAX]; /* rising */
};

/* False if it is full. */
bool id_set_add(struct id_set *set, int id);
/* Whether `id` is among the numbers, whatever `inverted` says. */
bool id_set_names(const struct id_set *set, int id);
