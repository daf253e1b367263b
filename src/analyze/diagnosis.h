/* Picks the likely causes of the command's failure from among the suspects. */
#pragma once

#include "analyze/suspects.h"

/* Sets the result's `diagnosis` from its `ending`. It borrows from the suspects and the names. */
void diagnose(const struct suspects *suspects, const struct late_names *names,
	      struct analysis_result *result);
void diagnosis_deinit(struct diagnosis *diagnosis);
