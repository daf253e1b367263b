/* What the finished analysis knows of a file beyond its row. `file` is one of its BY_FILE rows. */
#pragma once

#include "analyze/result.h"

/* The row of the directory that holds it, of its file system or of its peer; or NULL. */
const struct row *file_link(struct row *file, enum dimension by);

/*
 * The site whose calls on this file the finding's rule held against the finding's program and
 * code; or NULL. It may miss a file that has many suspects, so compare the count of the files.
 */
const struct row *file_suspect_site(struct row *file, const struct finding *finding);
