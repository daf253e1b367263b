/* The numbers by which an argument refers to a set of constants, or to a layout. */
#pragma once

enum set_id {
	SET_NONE,
#define SET(name, ...) SET_##name,
#include "syscalls/constants.def"
#undef SET
	SET_COUNT,
};

enum layout_id {
#define LAYOUT(name, ...) LAYOUT_##name,
#include "syscalls/layouts.def"
#undef LAYOUT
	LAYOUT_COUNT,
};
