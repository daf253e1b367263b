#include "redact/pseudonyms.h"

#include <arpa/inet.h>
#include <sys/un.h>

#include "base/hash.h"

struct pseudonym {
	uint32_t number;
	UT_hash_handle hh;
	char name[];
};

void pseudonyms_deinit(struct pseudonyms *names)
{
	HASH_RELEASE(names->table, free);
}

static uint32_t number_for(struct pseudonyms *names, const void *name, size_t size)
{
	struct pseudonym *found;

	HASH_FIND(hh, names->table, name, size, found);
	if (!found) {
		found = xcalloc(1, sizeof(*found) + size);
		found->number = HASH_COUNT(names->table) + 1;
		memcpy(found->name, name, size);
		HASH_ADD_KEYPTR(hh, names->table, found->name, size, found);
	}
	return found->number;
}

void pseudonym_put_word(struct pseudonyms *names, struct buffer *out, const char *data, size_t size)
{
	if (size)
		buffer_printf(out, "n%u", number_for(names, data, size));
}

static bool is_among(const char *data, size_t size, const char *const *words, size_t count)
{
	for (size_t i = 0; i < count; i++)
		if (strlen(words[i]) == size && memcmp(words[i], data, size) == 0)
			return true;
	return false;
}

/* These tell nothing of anyone, and reports and re-execution treat what lies below them apart. */
static bool is_public_component(const char *data, size_t size)
{
	static const char *const words[] = {".",    "..",   "proc",   "sys",	"dev",
					    "self", "fd",   "shm",    "pts",	"tty",
					    "null", "zero", "random", "urandom"};

	return is_among(data, size, words, ARRAY_SIZE(words));
}

/* "pipe:[7]" and "anon_inode:[eventfd]" are the kernel's names for what has no path. */
static bool is_kernels_name(const char *data, size_t size)
{
	static const char *const kinds[] = {"pipe", "socket", "anon_inode"};
	const char *colon = memchr(data, ':', size);
	size_t kind = colon ? (size_t)(colon - data) : 0;

	return colon && is_among(data, kind, kinds, ARRAY_SIZE(kinds)) && size > kind + 2 &&
	       colon[1] == '[' && data[size - 1] == ']' && !memchr(data, '/', size);
}

void pseudonym_put_path(struct pseudonyms *names, struct buffer *out, const char *data, size_t size)
{
	if (is_kernels_name(data, size))
		return buffer_put(out, data, size);
	for (const char *end = data + size; data < end;) {
		const char *slash = memchr(data, '/', (size_t)(end - data));
		size_t length = (size_t)((slash ? slash : end) - data);

		if (is_public_component(data, length))
			buffer_put(out, data, length);
		else
			pseudonym_put_word(names, out, data, length);
		if (slash)
			buffer_putc(out, '/');
		data += length + (slash != NULL);
	}
}

/* By one of 10.0.0.0/8. */
static void replace_ipv4(struct pseudonyms *names, struct in_addr *address)
{
	if (address->s_addr != htonl(INADDR_ANY) && address->s_addr != htonl(INADDR_LOOPBACK))
		address->s_addr = htonl(10U << 24 |
					(number_for(names, address, sizeof(*address)) & 0xffffff));
}

/* By one of fd00::/8. */
static void replace_ipv6(struct pseudonyms *names, struct in6_addr *address)
{
	if (IN6_IS_ADDR_V4MAPPED(address)) {
		struct in_addr mapped = {address->s6_addr32[3]};

		replace_ipv4(names, &mapped);
		address->s6_addr32[3] = mapped.s_addr;
	} else if (!IN6_IS_ADDR_UNSPECIFIED(address) && !IN6_IS_ADDR_LOOPBACK(address)) {
		uint32_t number = number_for(names, address, sizeof(*address));

		*address = (struct in6_addr){.s6_addr = {0xfd}};
		address->s6_addr32[3] = htonl(number);
	}
}

void pseudonym_put_sockaddr(struct pseudonyms *names, struct buffer *out, const char *data,
			    size_t size)
{
	const size_t path_at = offsetof(struct sockaddr_un, sun_path);
	size_t start = out->size;
	union {
		struct sockaddr any;
		struct sockaddr_in ipv4;
		struct sockaddr_in6 ipv6;
	} address = {0};

	memcpy(&address, data, MIN(size, sizeof(address)));
	if (address.any.sa_family == AF_INET) {
		replace_ipv4(names, &address.ipv4.sin_addr);
		buffer_put(out, &address, MIN(size, offsetof(struct sockaddr_in, sin_zero)));
	} else if (address.any.sa_family == AF_INET6) {
		replace_ipv6(names, &address.ipv6.sin6_addr);
		buffer_put(out, &address, MIN(size, sizeof(address.ipv6)));
	} else if (address.any.sa_family == AF_UNIX && size > path_at) {
		/* An abstract name starts with a NUL. */
		size_t kept = path_at + !data[path_at];

		buffer_put(out, data, kept);
		pseudonym_put_path(names, out, data + kept, size - kept);
		out->size = MIN(out->size, start + sizeof(struct sockaddr_un));
	} else {
		buffer_put(out, data, MIN(size, sizeof(sa_family_t)));
	}
}

/* False, with nothing written, if the text is no address of that family. */
static bool put_address(struct pseudonyms *names, struct buffer *out, int family, const char *data,
			size_t size)
{
	AUTO_FREE char *text = xstrndup(data, size);
	char shown[INET6_ADDRSTRLEN];
	union {
		struct in_addr ipv4;
		struct in6_addr ipv6;
	} address;

	if (inet_pton(family, text, &address) != 1)
		return false;
	if (family == AF_INET)
		replace_ipv4(names, &address.ipv4);
	else
		replace_ipv6(names, &address.ipv6);
	buffer_puts(out, inet_ntop(family, &address, shown, sizeof(shown)));
	return true;
}

/* An IPv6 address stands in brackets of its own, and a path in quotes at the end. */
void pseudonym_put_endpoint(struct pseudonyms *names, struct buffer *out, const char *data,
			    size_t size)
{
	AUTO_FREE char *text = xstrndup(data, size);

	for (const char *next = text; *next;) {
		bool bracketed = next > text && next[-1] == '[';
		size_t ipv6 = bracketed ? strspn(next, "0123456789abcdef:.") : 0;
		size_t ipv4 = strspn(next, "0123456789.");

		if (*next == '"') {
			const char *close = strrchr(next, '"');
			size_t length =
				close > next ? (size_t)(close - next - 1) : strlen(next + 1);

			buffer_putc(out, '"');
			pseudonym_put_path(names, out, next + 1, length);
			return buffer_puts(out, "\"]");
		}
		if (ipv6 && next[ipv6] == ']' && put_address(names, out, AF_INET6, next, ipv6)) {
			next += ipv6;
			continue;
		}
		if (!ipv4 || !put_address(names, out, AF_INET, next, ipv4))
			buffer_put(out, next, MAX(ipv4, (size_t)1));
		next += MAX(ipv4, (size_t)1);
	}
}

struct text *pseudonym_of(struct pseudonyms *names, pseudonym_writer *put, const struct text *text)
{
	AUTO_BUFFER struct buffer replaced = {0};

	if (!text)
		return NULL;
	put(names, &replaced, text->data, text->size);

	const char *string = buffer_string(&replaced);

	return text_new(string, replaced.size);
}
