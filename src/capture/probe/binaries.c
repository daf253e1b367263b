#include "capture/probe/binaries.h"

#include "unwind/modules.h"

struct binaries {
	struct modules modules;
	char *unreadable;
};

struct binaries *binaries_new(bool (*may_hang)(void *context, pid_t tid, uint64_t device),
			      void *context)
{
	struct binaries *binaries = NEW(struct binaries);

	modules_init(&binaries->modules, false);
	binaries->modules.may_hang = may_hang;
	binaries->modules.guard_context = context;
	return binaries;
}

void binaries_free(struct binaries *binaries)
{
	modules_deinit(&binaries->modules);
	free(binaries->unreadable);
	free(binaries);
}

struct probe_sites *binaries_search(struct binaries *binaries, pid_t tid,
				    const struct mapping *mapping, struct selection *selection,
				    uint64_t *bias)
{
	struct module *module = modules_find(&binaries->modules, tid, mapping);
	struct probe_sites *sites = NULL;

	if (!module)
		return NULL;
	/* The notes are not loaded, so a copy from memory has none. */
	if (!module->key.changed && !binaries->unreadable)
		binaries->unreadable = xstrdup(mapping->path);
	if (image_bias(module->image, mapping->start, mapping->end - mapping->start,
		       mapping->offset, bias))
		sites = sites_select(module->image, selection);
	modules_release(module);
	return sites;
}

const char *binaries_unreadable(const struct binaries *binaries)
{
	return binaries->unreadable;
}
