/* JavaScript frames, from node's V8. */
#include "unwind/interpreters/interpreter.h"

const struct interpreter v8_interpreter = {.lang = LANGUAGE_JAVASCRIPT};
