/* Programs and libraries that findings know by name, to group their calls and to word a remedy. */
#pragma once

#include "event/stack.h"

enum software {
	SOFTWARE_UNKNOWN,
	SOFTWARE_DD,
	SOFTWARE_MAKE,
	SOFTWARE_POSTGRES,
	/* From here on, one piece of native code does the I/O of many scripts or statements. */
	SOFTWARE_COMPILER,
	SOFTWARE_SQLITE,
	SOFTWARE_SHELL,
	SOFTWARE_PYTHON,
	SOFTWARE_NODE,
	SOFTWARE_JAVA,
	SOFTWARE_OTHER_INTERPRETER,
};

/* By a command's name or a module's path; NULL is unknown. */
enum software software_named(const struct text *name);

static inline bool software_interprets(enum software software)
{
	return software >= SOFTWARE_COMPILER;
}
/* By its language, or else by its module. */
enum software software_of_frame(const struct frame *frame);
