/* Turns a path argument into an absolute path, without touching the file system. */
#pragma once

#include "model/state.h"

/*
 * The file that `name` stands for, absolute but with its links unresolved; NULL
 * if the directory is unknown. With `follows`, /dev/fd/N and its like give N's file.
 */
struct file *model_named_file(struct model_context *context, int dirfd, struct bytes name,
			      bool follows);
/* The same where `dirfd` stands in for the root directory, as with RESOLVE_IN_ROOT. */
struct file *model_file_in_root(struct model_context *context, int dirfd, struct bytes name);
