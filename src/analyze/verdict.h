/* Puts the account into words. */
#pragma once

#include "analyze/account.h"

/* Sets the result's verdict and bottleneck. All the rest of it must be complete. */
void verdict_conclude(struct account *account, struct analysis_result *result);
