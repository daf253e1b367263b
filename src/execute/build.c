#include "execute/build.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/xattr.h>
#include <unistd.h>

#include "base/error.h"
#include "base/noise.h"
#include "base/output.h"
#include "base/progress.h"
#include "execute/jail.h"

enum { CHUNK = 1 << 20 };

struct builder {
	const struct work_dir *work_dir;
	struct jail jail;
	struct progress progress;
	char *noise;
	uint64_t done, total;
	bool cold;
};

static bool is_found_directory(const struct node *node)
{
	return node->presence == PRESENCE_FOUND && node_builds_as_directory(node);
}

/* With --force, removes the existing files whose names the trace needs. */
static void clear_names(int dir, struct node *node, bool made, unsigned depth)
{
	for (struct name *name = node->children; name; name = name->hh.next) {
		struct node *initial = node_resolve(name->initial), *final = name_node(name);
		bool stays = !made && is_found_directory(initial);

		if (name->alias || (initial->presence != PRESENCE_FOUND && !name->replaced))
			continue;
		if (unlinkat(dir, name->text, 0) == 0 || errno == ENOENT || depth > MAX_TREE_DEPTH)
			continue;

		AUTO_CLOSE int child = open_confined(dir, name->text, O_PATH | O_DIRECTORY, 0);

		if (child < 0)
			continue;
		clear_names(child, initial, !stays, depth + 1);
		if (final != initial)
			clear_names(child, final, true, depth + 1);
		/* One that holds other files stays, and the calls on it diverge. */
		if (!stays)
			unlinkat(dir, name->text, AT_REMOVEDIR);
	}
}

static int fill(struct builder *builder, int fd, const struct node *node)
{
	if (!node->opened)
		return node->found_size ? ftruncate(fd, (off_t)node->found_size) : 0;
	for (uint64_t left = node->found_size; left;) {
		size_t size = MIN(left, (uint64_t)CHUNK);

		if (write_all(fd, builder->noise, size) < 0)
			return -1;
		left -= size;
		builder->done += size;
		progress_show(&builder->progress, "building files", builder->done, builder->total);
	}
	/* Otherwise the run's first sync or direct transfer would pay for this. */
	if ((node->flushed || builder->cold) && fdatasync(fd) < 0)
		return -1;
	if (builder->cold)
		posix_fadvise(fd, 0, 0, POSIX_FADV_DONTNEED);
	return 0;
}

static void set_attributes(struct builder *builder, struct name *name, const struct node *node)
{
	const struct attribute *attribute;

	LL_FOREACH (node->attributes, attribute) {
		AUTO_CLOSE int fd =
			attribute->found ? jail_open(&builder->jail, name, O_RDONLY, 0) : -1;

		/* Where the file system has none, the calls on them diverge and say so. */
		if (fd >= 0)
			fsetxattr(fd, attribute->name->data, builder->noise, attribute->size, 0);
	}
}

static int build_link(struct name *name, struct jail_location place, const struct node *link)
{
	AUTO_BUFFER struct buffer own = {0}, target = {0};

	if (link->target)
		return symlinkat(link->target->data, place.dir, place.name);
	/* A relative text keeps a link that was only inferred inside the tree. */
	put_live_path(&own, name);
	buffer_putc(&target, '.');
	for (size_t i = 1; i < own.size; i++)
		buffer_puts(&target, own.data[i] == '/' ? "/.." : "");
	put_live_path(&target, link->leads_to);
	return symlinkat(buffer_string(&target), place.dir, place.name);
}

static int build_node(struct builder *builder, struct name *name, struct node *node)
{
	mode_t mode = (node->mode & ACCESSPERMS) | S_IRUSR | S_IWUSR;
	struct jail_location place = jail_find(&builder->jail, name);

	if (place.dir < 0)
		return -1;
	if (node_builds_as_directory(node)) {
		int result = mkdirat(place.dir, place.name, mode | S_IXUSR);

		return result < 0 && errno == EEXIST && builder->work_dir->occupied ? 0 : result;
	}
	if (S_ISLNK(node->mode))
		return build_link(name, place, node);
	if (S_ISFIFO(node->mode))
		return mkfifoat(place.dir, place.name, mode);

	/* An empty file stands for a socket or a device. */
	AUTO_CLOSE int fd = open_confined(place.dir, place.name, O_WRONLY | O_CREAT | O_EXCL, mode);

	return fd < 0 ? -1 : fill(builder, fd, node);
}

static int build_hard_link(struct builder *builder, struct name *name, struct node *node)
{
	struct jail_location places[2];

	if (!jail_find_both(&builder->jail, node_live_name(node), name, places))
		return -1;
	return linkat(places[0].dir, places[0].name, places[1].dir, places[1].name, 0);
}

static int report_failure(struct builder *builder, struct name *name)
{
	AUTO_BUFFER struct buffer path = {0};
	int error = errno;

	progress_clear(&builder->progress);
	put_live_path(&path, name);
	return fail("cannot build %s%s: %s; choose another directory, or other files with -P",
		    builder->work_dir->path, buffer_string(&path), strerror(error));
}

static int build_entries(struct builder *builder, struct node *dir, unsigned depth)
{
	for (struct name *name = dir->children; name; name = name->hh.next) {
		struct node *node = node_resolve(name->initial);

		if (name->alias || node->presence != PRESENCE_FOUND)
			continue;
		if (node_state(node)->built) {
			if (!node_builds_as_directory(node) &&
			    build_hard_link(builder, name, node) < 0)
				return report_failure(builder, name);
			continue;
		}
		node_state(node)->built = true;
		node->origin = name;
		errno = ENAMETOOLONG;
		if (depth > MAX_TREE_DEPTH || build_node(builder, name, node) < 0)
			return report_failure(builder, name);
		set_attributes(builder, name, node);
		if (node_builds_as_directory(node) && build_entries(builder, node, depth + 1) < 0)
			return -1;
	}
	return 0;
}

int build_tree(const struct work_dir *work_dir, struct replay_plan *plan, bool cold)
{
	AUTO_FREE char *noise = xmalloc(CHUNK);
	struct builder builder = {
		.work_dir = work_dir,
		.noise = noise,
		.total = plan_needs(plan).bytes,
		.cold = cold,
	};
	uint64_t state = 0;

	fill_noise(noise, CHUNK, &state);
	progress_init(&builder.progress);
	jail_init(&builder.jail, work_dir->fd, &plan->tree, JAIL_MAX_SLOTS);
	if (work_dir->occupied)
		clear_names(work_dir->fd, plan->tree.root->node, false, 0);

	int result = build_entries(&builder, plan->tree.root->node, 0);

	if (result == 0 && cold && syncfs(work_dir->fd) < 0)
		result = report_failure(&builder, plan->tree.root);
	progress_clear(&builder.progress);
	jail_deinit(&builder.jail);
	return result;
}
