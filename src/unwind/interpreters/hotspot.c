/* Java frames, from a HotSpot virtual machine. */
#include "unwind/interpreters/interpreter.h"

const struct interpreter hotspot_interpreter = {.lang = LANGUAGE_JAVA};
