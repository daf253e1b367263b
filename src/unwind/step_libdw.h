/* One step to the caller by libdw, which also unwinds i386 code and files that are gone. */
#pragma once

#include "unwind/image.h"
#include "unwind/step.h"

/* libdw's state for one image. */
struct libdw;

/* Makes *cached when it is first needed. The image must outlive it. */
bool step_libdw(struct libdw **cached, const struct image *image, const struct unwind_step *step);
void libdw_free(struct libdw *state);
