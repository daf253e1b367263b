/*
 * A JIT may buffer its jitdump, so what the file says of an address may be missing
 * or out of date. A site therefore stays unsettled, under a late_id, until the
 * records have caught up with the moment when it was first seen. Meanwhile its
 * instructions tell whether the address has been reused.
 */
#include "unwind/jit.h"

#include <sys/uio.h>

#include "base/clock.h"
#include "unwind/jit_files.h"

enum { MAX_SITES = 1 << 17, FINGERPRINT_WORDS = 2 };

/* Keeps the serials of the two files apart. */
#define FROM_DUMP (UINT64_C(1) << 63)

struct jit {
	struct jit_files files;
	uint64_t *last_id;
	struct jit_site *table; /* the newest site at each address */
	size_t site_count;
	/* Each site is on one of these lists. */
	struct jit_site *unsettled; /* oldest first */
	struct jit_site *unnamed;
	struct jit_site *done;
	struct frame *names; /* yet to be reported */
	size_t name_count, name_capacity;
};

static void move_to(struct jit_site **list, struct jit_site *site)
{
	if (site->list)
		/* NOLINTNEXTLINE(clang-analyzer-core.NullDereference): a list of one has no next */
		DL_DELETE(*site->list, site);
	site->list = list;
	DL_APPEND(*list, site);
}

static const struct jit_code *code_at(const struct jit *jit, uint64_t ip, uint64_t *serial)
{
	const struct jit_code *code = jit_codes_find(&jit->files.dump_file.codes, ip - 1);

	if (code) {
		*serial = code->serial | FROM_DUMP;
		return code;
	}
	code = jit_codes_find(&jit->files.map_file.codes, ip - 1);
	*serial = code ? code->serial : 0;
	return code;
}

/* Gives a site with a late_id the name that the files have for it now. False if there is none. */
static bool rename_site(struct jit *jit, struct jit_site *site)
{
	uint64_t serial;
	const struct jit_code *code = code_at(jit, site->ip, &serial);

	if (code && (!site->frame.func || serial != site->code)) {
		frame_deinit(&site->frame);
		site->frame = (struct frame){.late_id = site->frame.late_id};
		jit_code_describe(code, site->ip, &site->frame);
		site->code = serial;
		site->id = ++*jit->last_id;
		GROW(jit->names, jit->name_capacity, jit->name_count + 1);
		frame_copy(&jit->names[jit->name_count++], &site->frame);
	}
	return code;
}

static void settle(struct jit *jit, struct jit_site *site)
{
	move_to(rename_site(jit, site) ? &jit->done : &jit->unnamed, site);
}

static void settle_until(void *context, int64_t time)
{
	struct jit *jit = context;

	/* Without a time on our clock, a record counts from when it is read. */
	if (jit->unsettled && (time <= 0 || time > clock_now()))
		time = INT64_MAX;
	while (jit->unsettled && jit->unsettled->first_seen < time)
		settle(jit, jit->unsettled);
}

static void read_files(struct jit *jit)
{
	struct jit_site *site;
	struct jit_site *next;

	if (!jit_files_read(&jit->files))
		return;
	/* Once an address is reused, new records describe the new code, not this site. */
	DL_FOREACH_SAFE (jit->unnamed, site, next)
		if (!site->replaced && rename_site(jit, site))
			move_to(&jit->done, site);
}

struct jit *jit_new(pid_t pid, pid_t tid, uint64_t *last_id)
{
	struct jit *jit = NEW(struct jit);

	jit_files_init(&jit->files, pid, tid);
	jit->files.dump.reached = settle_until;
	jit->files.dump.context = jit;
	jit->last_id = last_id;
	return jit;
}

static void free_sites(struct jit *jit, struct jit_site **list)
{
	for (struct jit_site *site = TAKE(*list), *next; site; site = next) {
		next = site->next;
		if (!site->replaced && jit->table)
			HASH_DEL(jit->table, site);
		frame_deinit(&site->frame);
		free(site);
		jit->site_count--;
	}
}

/* Forgetting a site that waits for its name loses that name, so those go last. */
static void trim_sites(struct jit *jit, size_t most)
{
	free_sites(jit, &jit->done);
	if (jit->site_count > most)
		free_sites(jit, &jit->unnamed);
	if (jit->site_count > most)
		free_sites(jit, &jit->unsettled);
}

void jit_free(struct jit *jit)
{
	if (!jit)
		return;
	trim_sites(jit, 0);
	for (size_t i = 0; i < jit->name_count; i++)
		frame_deinit(&jit->names[i]);
	free(jit->names);
	jit_files_deinit(&jit->files);
	free(jit);
}

void jit_open_dump(struct jit *jit, pid_t tid, const char *path)
{
	jit_files_open_dump(&jit->files, tid, path);
}

static bool has_dump(const struct jit *jit)
{
	return jit->files.dump_fd >= 0 && !jit->files.dump_file.ignored;
}

static struct jit_site *add_site(struct jit *jit, uint64_t ip, const struct jit_code *code)
{
	struct jit_site *site = NEW(struct jit_site);

	site->ip = ip;
	site->id = ++*jit->last_id;
	site->first_seen = clock_now();
	site->frame = (struct frame){.addr = ip, .flags = FRAME_JIT};
	if (code)
		jit_code_describe(code, ip, &site->frame);
	if (has_dump(jit) || !code)
		site->frame.late_id = site->id;
	if (has_dump(jit))
		move_to(&jit->unsettled, site);
	else
		move_to(code ? &jit->done : &jit->unnamed, site);
	HASH_ADD(hh, jit->table, ip, sizeof(ip), site);
	jit->site_count++;
	return site;
}

static struct jit_site *find_site(struct jit *jit, uint64_t ip, uint64_t fingerprint)
{
	uint64_t serial;
	const struct jit_code *code = code_at(jit, ip, &serial);
	struct jit_site *site;

	HASH_FIND(hh, jit->table, &ip, sizeof(ip), site);
	if (site) {
		/* A perf map has no timestamps to show that an entry is stale, so it is taken as
		 * current. */
		bool same_code = site->fingerprint == fingerprint ||
				 (code && !has_dump(jit) && !(serial & FROM_DUMP));

		if (site->code == serial && same_code)
			return site;
		if (site->code == serial)
			code = NULL;
		site->replaced = true;
		HASH_DEL(jit->table, site);
	}
	site = add_site(jit, ip, code);
	site->code = serial;
	site->fingerprint = fingerprint;
	return site;
}

/* The bytes after each call: a JIT patches the call itself. Unreadable ones count as zero. */
static void read_fingerprints(pid_t tid, const uint64_t *ips, size_t count, uint64_t *fingerprints)
{
	uint64_t words[STACK_MAX_DEPTH][FINGERPRINT_WORDS];
	struct iovec remote[STACK_MAX_DEPTH];
	struct iovec local = {words, count * sizeof(words[0])};

	for (size_t i = 0; i < count; i++)
		remote[i] = (struct iovec){(void *)ips[i], sizeof(words[0])};

	ssize_t size = process_vm_readv(tid, &local, 1, remote, count, 0);

	for (size_t i = 0; i < count; i++)
		fingerprints[i] = (ssize_t)((i + 1) * sizeof(words[0])) <= size
					  ? hash_bytes(words[i], sizeof(words[0]))
					  : 0;
}

void jit_find_sites(struct jit *jit, pid_t tid, const uint64_t *ips, size_t count,
		    const struct jit_site **sites)
{
	uint64_t fingerprints[STACK_MAX_DEPTH];

	if (jit->site_count > MAX_SITES)
		trim_sites(jit, MAX_SITES / 2);
	read_files(jit);
	read_fingerprints(tid, ips, count, fingerprints);
	for (size_t i = 0; i < count; i++)
		sites[i] = find_site(jit, ips[i], fingerprints[i]);
}

void jit_late_names(struct jit *jit, void (*named)(void *context, const struct frame *frame),
		    void *context)
{
	if (jit->unsettled || jit->unnamed)
		read_files(jit);
	/*
	 * No later record may ever come. Name what can be named by now, and leave it
	 * unsettled: a second name for the same late_id replaces the first.
	 */
	for (struct jit_site *site = jit->unsettled; site; site = site->next)
		if (!site->replaced)
			rename_site(jit, site);
	for (size_t i = 0; i < jit->name_count; i++) {
		named(context, &jit->names[i]);
		frame_deinit(&jit->names[i]);
	}
	jit->name_count = 0;
}
