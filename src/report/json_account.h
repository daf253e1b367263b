/* Members of the report's JSON object that tell of the whole run. */
#pragma once

#include "analyze/result.h"

/* `status`, `account`, `verdict` and `bottleneck`. */
void json_put_account(struct buffer *out, const struct analysis_result *result);
/* `tree`. */
void json_put_tree(struct buffer *out, const struct analysis_result *result);
