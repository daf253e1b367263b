#pragma once

#include <stdint.h>

/*
 * What being stopped at entry and exit adds to a call's measured duration: the
 * median for a child's calls that do nothing. 0 if it cannot be measured.
 */
int64_t calibrate_stop_cost(void);
