/* Finds the module behind a mapping, and keeps modules for the processes to come. */
#pragma once

#include "tracee/mappings.h"
#include "unwind/module.h"

void modules_init(struct modules *modules, bool debuginfod);
/* Every module must have been released. */
void modules_deinit(struct modules *modules);

/* These two return a module for the caller to release, or NULL if there is no ELF image. */
struct module *modules_find(struct modules *modules, pid_t tid, const struct mapping *mapping);
/* Of the file that is now at `path`, in the thread's view. */
struct module *modules_open(struct modules *modules, pid_t tid, const char *path);
/* Keeps it open until one more modules_release(). */
struct module *modules_use(struct module *module);
void modules_release(struct module *module);

/* Whether the path of this mapping still leads to the module's file. */
bool modules_path_is_current(const struct module *module, pid_t tid, const char *path);

/* To bound memory, forget all locations when there are too many. None may be in use. */
bool modules_need_trim(const struct modules *modules);
void modules_trim(struct modules *modules);
