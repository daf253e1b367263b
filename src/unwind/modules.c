#include "unwind/modules.h"

#include <fcntl.h>
#include <inttypes.h>

#include "base/clock.h"
#include "base/kernel.h"
#include "base/match.h"
#include "tracee/memory.h"

enum { MAX_IDLE = 128, MAX_LOCATIONS = 1 << 17 };

void modules_init(struct modules *modules, bool debuginfod)
{
	struct stat status;

	*modules = (struct modules){.debuginfod = debuginfod ? debuginfod_open() : NULL};
	if (stat("/usr", &status) == 0)
		modules->system_device = status.st_dev;
}

static void drop_idle(struct modules *modules)
{
	struct module *module = modules->idle;

	DL_DELETE(modules->idle, module);
	modules->idle_count--;
	HASH_DEL(modules->table, module);
	module_forget_locations(module);
	module_close(module);
	text_unref(module->path);
	free(module);
}

void modules_deinit(struct modules *modules)
{
	while (modules->idle && modules->table)
		drop_idle(modules);
	debuginfod_close(modules->debuginfod);
}

struct module *modules_use(struct module *module)
{
	if (module->users++ == 0) {
		DL_DELETE(module->owner->idle, module);
		module->owner->idle_count--;
	}
	return module;
}

void modules_release(struct module *module)
{
	if (!module || --module->users)
		return;

	struct modules *modules = module->owner;

	/* A mapped file would keep its file system from being unmounted. */
	if (module->key.device != modules->system_device)
		module_close(module);
	DL_APPEND(modules->idle, module);
	if (++modules->idle_count > MAX_IDLE)
		drop_idle(modules);
}

static struct module *lookup(const struct modules *modules, const struct module_key *key)
{
	struct module *module;

	HASH_FIND(hh, modules->table, key, sizeof(*key), module);
	return module;
}

/* Gives the image to the module with this key, which is new or closed. */
static struct module *adopt(struct modules *modules, const struct module_key *key, const char *path,
			    struct image *image)
{
	if (!image)
		return NULL;

	struct module *module = lookup(modules, key);

	if (module) {
		module->image = image;
		return modules_use(module);
	}
	module = NEW(struct module);
	*module = (struct module){
		.key = *key,
		.owner = modules,
		.path = text_from(path),
		.role = runtime_module_role(path),
		.users = 1,
		.image = image,
	};
	HASH_ADD(hh, modules->table, key, sizeof(*key), module);
	return module;
}

static struct module_key key_of(const struct stat *status, const char *path)
{
	return (struct module_key){
		.device = status->st_dev,
		.inode = status->st_ino,
		.size = (uint64_t)status->st_size,
		.modified = (uint64_t)status->st_mtim.tv_sec * SECOND + status->st_mtim.tv_nsec,
		.changed = (uint64_t)status->st_ctim.tv_sec * SECOND + status->st_ctim.tv_nsec,
		.hash = hash_bytes(path, strlen(path)),
	};
}

/* Opens the file at `place` as the module that the tracee knows as `path`. */
static struct module *open_file(struct modules *modules, const char *place, const char *path)
{
	struct stat status;

	if (stat(place, &status) < 0)
		return NULL;

	struct module_key key = key_of(&status, path);
	struct module *module = lookup(modules, &key);

	if (module && module->image)
		return modules_use(module);

	AUTO_CLOSE int fd = open_regular(AT_FDCWD, place, 0, &status);
	struct module_key opened = key_of(&status, path);

	if (fd < 0 || memcmp(&key, &opened, sizeof(key)) != 0)
		return NULL;
	return adopt(modules, &key, path, image_from_file(fd, key.size));
}

struct module *modules_open(struct modules *modules, pid_t tid, const char *path)
{
	AUTO_FREE char *place = xasprintf("/proc/%d/root%s", tid, path);

	return open_file(modules, place, path);
}

/* On overlayfs and btrfs, stat() and the maps file give different numbers for one file. */
static bool is_mapped_by(const struct module *module, pid_t tid, const struct mapping *mapping)
{
	return (module->key.device == mapping->device && module->key.inode == mapping->inode) ||
	       image_is_at(module->image, tid, mapping->header);
}

static struct module *find_file(struct modules *modules, pid_t tid, const struct mapping *mapping,
				const char *path)
{
	AUTO_FREE char *inside = xasprintf("/proc/%d/root%s", tid, mapping->path);
	AUTO_FREE char *program = xasprintf("/proc/%d/exe", tid);
	AUTO_FREE char *privileged = xasprintf("/proc/%d/map_files/%" PRIx64 "-%" PRIx64, tid,
					       mapping->start, mapping->end);
	/* After chroot, the maps file has the path from iotrace's root. */
	const char *const places[] = {inside, mapping->path, privileged, program};

	for (size_t i = 0; i < ARRAY_SIZE(places); i++) {
		struct module *module = open_file(modules, places[i], path);

		if (module && is_mapped_by(module, tid, mapping))
			return module;
		modules_release(module);
	}
	return NULL;
}

/* A file that was opened before it was deleted. While it is mapped, its inode is not reused. */
static struct module *find_deleted(struct modules *modules, pid_t tid,
				   const struct mapping *mapping)
{
	for (struct module *module = modules->table; module; module = module->hh.next)
		if (module->image && module->key.changed && module->key.inode == mapping->inode &&
		    image_is_at(module->image, tid, mapping->header))
			return modules_use(module);
	return NULL;
}

static struct module *copy_from_memory(struct modules *modules, pid_t tid,
				       const struct mapping *mapping, const char *path)
{
	uint8_t page[4096];

	if (!mapping->header ||
	    memory_read(tid, mapping->header, page, sizeof(page)) < sizeof(page))
		return NULL;

	struct module_key key = {
		/* A copy keeps no file system busy. */
		.device = modules->system_device,
		.inode = mapping->inode,
		.hash = (uint64_t)hash_bytes(page, sizeof(page)) << 32 |
			hash_bytes(path, strlen(path)),
	};
	struct module *module = lookup(modules, &key);

	if (module)
		return modules_use(module);
	return adopt(modules, &key, path, image_from_memory(tid, mapping->header));
}

static struct module *placeholder_module(struct modules *modules, const struct mapping *mapping)
{
	struct module_key key = {.device = modules->system_device,
				 .inode = mapping->inode,
				 .hash = hash_bytes(mapping->path, strlen(mapping->path))};
	struct module *module = lookup(modules, &key);

	return module ? modules_use(module) : adopt(modules, &key, mapping->path, image_blank());
}

struct module *modules_find(struct modules *modules, pid_t tid, const struct mapping *mapping)
{
	if (modules->may_hang && modules->may_hang(modules->guard_context, tid, mapping->device))
		return placeholder_module(modules, mapping);

	bool deleted = has_suffix(mapping->path, DELETED);
	AUTO_FREE char *path =
		xstrndup(mapping->path, strlen(mapping->path) - (deleted ? strlen(DELETED) : 0));
	struct module *module = deleted ? find_deleted(modules, tid, mapping) : NULL;

	if (!module && path[0] == '/')
		module = find_file(modules, tid, mapping, path);
	return module ? module : copy_from_memory(modules, tid, mapping, path);
}

bool modules_path_is_current(const struct module *module, pid_t tid, const char *path)
{
	AUTO_FREE char *inside = xasprintf("/proc/%d/root%s", tid, path);
	const char *const places[] = {inside, path};
	struct stat status;

	for (size_t i = 0; i < ARRAY_SIZE(places); i++) {
		if (stat(places[i], &status) < 0)
			return false;

		struct module_key key = key_of(&status, module->path->data);

		if (memcmp(&key, &module->key, sizeof(key)) != 0)
			return false;
	}
	return true;
}

bool modules_need_trim(const struct modules *modules)
{
	return modules->location_count > MAX_LOCATIONS;
}

void modules_trim(struct modules *modules)
{
	for (struct module *module = modules->table; module; module = module->hh.next)
		module_forget_locations(module);
}
