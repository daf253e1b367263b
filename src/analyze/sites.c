#include "analyze/sites.h"

#include "base/match.h"
#include "event/site.h"

void frame_put_label(struct buffer *out, const struct frame *frame, bool line)
{
	const struct text *place = frame->file ? frame->file : frame->module;

	if (!frame->func && !frame->file) {
		if (frame->module)
			buffer_printf(out, "%s+", last_component(frame->module->data));
		buffer_put_hex(out, frame->addr);
		return;
	}
	buffer_puts(out, frame->func ? frame->func->data : "??");
	if (!place)
		return;
	buffer_printf(out, " (%s", last_component(place->data));
	if (line && frame->file && frame->line)
		buffer_printf(out, ":%u", frame->line);
	buffer_putc(out, ')');
}

static bool in_loader(const struct stack *stack)
{
	return stack && stack->depth && stack->frames[0].flags & FRAME_LOADER;
}

static void put_label(struct buffer *out, const struct stack *stack, const struct frame *frame)
{
	if (frame)
		frame_put_label(out, frame, true);
	else if (in_loader(stack))
		buffer_puts(out, "(dynamic loader)");
	else if (stack && stack->depth)
		buffer_puts(out, "(runtime)");
	else
		buffer_puts(out, "(no stack)");
}

static const struct frame *find_culprit(const struct stack *stack, const struct frame *site)
{
	if (!site || site != stack_site(stack) || !site->module ||
	    (site->file && software_named(site->module) != SOFTWARE_SQLITE) ||
	    software_named(site->module) > SOFTWARE_SQLITE)
		return site;
	for (const struct frame *frame = site; frame < stack->frames + stack->depth; frame++)
		if (frame->file && frame->line && !frame->late_id &&
		    !(frame->flags & (FRAME_RUNTIME | FRAME_LOADER | FRAME_LIBRARY)) &&
		    !text_equal(frame->module, site->module))
			return frame;
	return site;
}

/* Stacks with one identity have one label, whatever names are still to come. */
static struct text *identify(const struct stack *stack)
{
	static const struct late_names none;
	const struct frame *frame = late_names_site(&none, stack);
	AUTO_BUFFER struct buffer identity = {0};

	buffer_putc(&identity, in_loader(stack));
	put_label(&identity, stack, frame);
	put_label(&identity, stack, find_culprit(stack, frame));
	if (stack && stack->via)
		buffer_puts(&identity, stack->via->data);
	if (frame && frame->late_id) {
		for (const struct frame *end = stack->frames + stack->depth; frame < end; frame++) {
			buffer_put_le(&identity, frame->late_id, sizeof(uint64_t));
			buffer_put_le(&identity, frame->addr, sizeof(uint64_t));
		}
	}
	return text_new(identity.data, identity.size);
}

static void name_site(struct call_sites *sites, struct call_site *site)
{
	AUTO_BUFFER struct buffer label = {0};

	site->frame = late_names_site(&sites->names, site->stack);
	site->software = site->frame ? software_of_frame(site->frame) : SOFTWARE_UNKNOWN;
	put_label(&label, site->stack, site->frame);
	text_replace(&site->row.key, text_new(label.data, label.size));
	label.size = 0;
	site->culprit = find_culprit(site->stack, site->frame);
	put_label(&label, site->stack, site->culprit);
	text_replace(&site->culprit_label, text_new(label.data, label.size));
}

static struct call_site *find_site(struct call_sites *sites, struct stack *stack)
{
	AUTO_TEXT struct text *identity = identify(stack);
	struct call_site *site;

	HASH_FIND(hh, sites->table, identity->data, identity->size, site);
	if (site)
		return site;
	site = NEW(struct call_site);
	row_init(&site->row, NULL);
	site->stack = stack_ref(stack);
	site->in_loader = in_loader(stack);
	site->identity = text_ref(identity);
	name_site(sites, site);
	site->first_software = site->software;
	HASH_ADD_KEYPTR(hh, sites->table, identity->data, identity->size, site);
	return site;
}

struct call_site *sites_get(struct call_sites *sites, struct stack *stack)
{
	uint64_t serial = stack ? stack->serial : 0;
	__auto_type slot = &sites->cache[serial % SITE_CACHE_SIZE];

	if (!slot->site || slot->serial != serial) {
		slot->serial = serial;
		slot->site = find_site(sites, stack);
	}
	return slot->site;
}

void sites_resolve(struct call_sites *sites)
{
	for (struct call_site *site = sites->table; site; site = site->hh.next)
		name_site(sites, site);
}

static void free_site(struct call_site *site)
{
	row_clear(&site->row);
	stack_unref(site->stack);
	text_unref(site->identity);
	text_unref(site->culprit_label);
	free(site);
}

void sites_deinit(struct call_sites *sites)
{
	HASH_RELEASE(sites->table, free_site);
	late_names_deinit(&sites->names);
}
