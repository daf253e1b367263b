/* Says in a sentence why a call failed. */
#pragma once

#include "analyze/suspects.h"

/* The fact that capture took about the suspect, or NULL. `place` narrows it, unless NULL. */
const struct kept_fact *fact_about(const struct suspect_name *suspect, const struct text *place);
/* `place` is NULL for a name that was tried in several places. The caller frees the sentence. */
char *explain_suspect(const struct suspect_name *suspect, const struct kept_fact *fact,
		      const struct text *place, const char *cwd) NEVER_NULL;
/* Whether to tell of its name and all its places, with no one `place` to blame. */
bool suspect_is_search(const struct suspect_name *suspect, const struct text *place);
