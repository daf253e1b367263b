#include "unwind/interpreters/hotspot_origin.h"

#include <fnmatch.h>
#include <limits.h>

enum { MAX_CLASSES = 200000, MAX_SEARCHES = 4 };

static const char application_loader[] = "jdk/internal/loader/ClassLoaders$AppClassLoader";
static const char platform_loader[] = "jdk/internal/loader/ClassLoaders$PlatformClassLoader";

static bool matches(const char *pattern, const char *text)
{
	return fnmatch(pattern, text, 0) == 0;
}

/* What Java's getProtectionDomain().getCodeSource().getLocation() gives, or NULL. */
static char *location_of(const struct hotspot_objects *objects, struct hotspot_vm *vm,
			 uint64_t klass)
{
	static const char *const way[] = {"java/security/ProtectionDomain",
					  "java/security/CodeSource", "java/lang/String"};
	uint64_t object =
		hotspot_object_of_handle(objects, vm, hotspot_get(vm, klass, KLASS_MIRROR));

	for (size_t i = 0; i < ARRAY_SIZE(way); i++)
		object = hotspot_object_member(objects, vm, object, way[i]);
	return hotspot_object_string(objects, vm, object);
}

/* The launcher's "Main ARGUMENTS", "module/Main ARGUMENTS" or "app.jar ARGUMENTS", maybe cut. */
static void read_command(struct hotspot_vm *vm, char command[PATH_MAX])
{
	uint64_t address = hotspot_static(vm, VM_COMMAND);
	size_t length = 0;

	while (length < PATH_MAX - 1 &&
	       interpreter_read(vm->walk, address + length, &command[length], 1) && command[length])
		length++;
	command[length] = '\0';
}

/* Whether a command's first jar has the file name with which this URL ends. */
static bool runs_jar(const char *command, const char *location)
{
	const char *end = strstr(command, ".jar");
	const char *url_slash = strrchr(location, '/');

	if (!end || !url_slash)
		return false;

	const char *slash = memrchr(command, '/', (size_t)(end - command));
	const char *name = slash ? slash + 1 : command;

	/* In the URL, a byte may be spelt as "%20". */
	for (const char *next = url_slash + 1; *next; name++) {
		bool is_escape = next[0] == '%' && next[1] && next[2];
		long byte = is_escape ? strtol((char[]){next[1], next[2], '\0'}, NULL, 16) : *next;

		if (!*name || *name != (char)byte)
			return false;
		next += is_escape ? 3 : 1;
	}
	return !*name || *name == ' ';
}

static void replace_dots(char *name)
{
	while ((name = strchr(name, '.')))
		*name = '/';
}

static void find_main_class(struct hotspot_origins *origins, struct hotspot_vm *vm, uint64_t loader,
			    const char *command)
{
	AUTO_FREE char *word = xstrndup(command, strcspn(command, " "));
	char *name = strchr(word, '/') ? strchr(word, '/') + 1 : word;
	uint64_t klass = hotspot_get(vm, loader, LOADER_KLASSES);

	replace_dots(name);
	for (size_t i = 0; klass && i < MAX_CLASSES; i++) {
		if (hotspot_klass_is(vm, klass, name)) {
			origins->main_location = location_of(&origins->objects, vm, klass);
			return;
		}
		klass = hotspot_get(vm, klass, KLASS_NEXT);
	}
}

/* `loader` is 0 unless it is the one that loads the main class. */
static bool is_main_jar(struct hotspot_origins *origins, struct hotspot_vm *vm, uint64_t loader,
			const char *location)
{
	char command[PATH_MAX];

	if (!origins->main_location) {
		read_command(vm, command);
		if (loader && origins->searches < MAX_SEARCHES) {
			origins->searches++;
			find_main_class(origins, vm, loader, command);
		}
		if (!origins->main_location)
			return runs_jar(command, location);
	}
	return strcmp(location, origins->main_location) == 0;
}

static struct hotspot_origin find_origin(struct hotspot_origins *origins, struct hotspot_vm *vm,
					 uint64_t klass, const char *name)
{
	const struct hotspot_objects *objects = &origins->objects;
	uint64_t loader = hotspot_get(vm, klass, KLASS_LOADER);
	bool is_own_loader = hotspot_get(vm, loader, LOADER_IS_FOR_ONE_CLASS);
	uint64_t handle = hotspot_get(vm, loader, LOADER_OBJECT);

	/* The bootstrap loader is no Java object. */
	if (!handle)
		return (struct hotspot_origin){FRAME_RUNTIME, !is_own_loader && !vm->failed};
	if (!objects->known)
		hotspot_objects_init(&origins->objects, vm);

	uint64_t object = hotspot_object_of_handle(objects, vm, handle);
	bool is_application = hotspot_object_is(objects, vm, object, application_loader);
	bool is_platform = hotspot_object_is(objects, vm, object, platform_loader);
	struct hotspot_origin origin = {0, (is_application || is_platform) && !is_own_loader};
	AUTO_FREE char *location = location_of(objects, vm, klass);

	/* The JDK also makes classes in the program's loaders: for lambdas, proxies and reflection.
	 */
	if (is_platform || matches("jdk/*", name) || matches("*$$Lambda*+0x*", name) ||
	    (location && matches("jrt:*/jdk.*", location)))
		origin.flags = FRAME_RUNTIME;
	else if (location && (matches("*.jar", location) || matches("*.jar!/", location)) &&
		 !is_main_jar(origins, vm, is_application && !is_own_loader ? loader : 0, location))
		origin.flags = FRAME_LIBRARY;
	return origin;
}

struct hotspot_origin hotspot_origin_of(struct hotspot_origins *origins, struct hotspot_vm *vm,
					uint64_t klass, const char *name)
{
	struct hotspot_origin origin = find_origin(origins, vm, klass, name);

	vm->failed = false;
	return origin;
}

void hotspot_origins_deinit(struct hotspot_origins *origins)
{
	free(origins->main_location);
}
