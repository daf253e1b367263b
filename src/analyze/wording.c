#include "analyze/wording.h"

#include <arpa/inet.h>
#include <stdio.h>
#include <sys/un.h>

#include "base/match.h"
#include "event/sockaddr.h"

struct phrase counted(int64_t count, const char *noun)
{
	const char *plural = noun[strlen(noun) - 1] == 's' ? "es" : "s";
	struct phrase phrase;

	snprintf(phrase.text, sizeof(phrase.text), "%s %s%s", show_count((uint64_t)count).text,
		 noun, count == 1 ? "" : plural);
	return phrase;
}

struct phrase in_bytes(int64_t bytes)
{
	struct phrase phrase;

	if (bytes < 1024)
		return counted(bytes, "byte");
	snprintf(phrase.text, sizeof(phrase.text), "%s", show_size((uint64_t)bytes).text);
	return phrase;
}

struct shown show_share(int64_t part, int64_t whole)
{
	double percent = whole > 0 ? 100.0 * (double)part / (double)whole : 0;
	struct shown shown = {"<1%"};

	if (percent >= 1 || !part)
		snprintf(shown.text, sizeof(shown.text), "%.0f%%", percent);
	return shown;
}

const char *path_from(const char *cwd, const char *path)
{
	const char *rest = cwd && strlen(cwd) > 1 ? path_below(path, cwd) : NULL;

	if (rest && !*rest)
		return ".";
	return rest && rest[1] ? rest + 1 : path;
}

char *last_line_of(const struct buffer *words)
{
	size_t end = words->size;

	while (end && strchr(" \t\r\n", words->data[end - 1]))
		end--;

	const char *newline = end ? memrchr(words->data, '\n', end) : NULL;
	size_t start = newline ? (size_t)(newline + 1 - words->data) : 0;

	return end ? xstrndup(words->data + start, end - start) : NULL;
}

struct text *address_text(struct bytes address)
{
	const size_t skipped = offsetof(struct sockaddr_un, sun_path);
	char host[INET6_ADDRSTRLEN], text[sizeof(host) + 16];
	unsigned port = sockaddr_port(address);

	if (address.data && address.size > skipped && address.data[0] == AF_UNIX) {
		const char *path = (const char *)address.data + skipped;
		bool is_abstract = !*path;
		AUTO_FREE char *name =
			xasprintf("%s%.*s", is_abstract ? "@" : "",
				  (int)(address.size - skipped - is_abstract), path + is_abstract);

		return text_from(name);
	}
	if (!port || (address.data[0] == AF_INET6 &&
		      address.size < offsetof(struct sockaddr_in6, sin6_scope_id)))
		return NULL;

	bool is_v6 = address.data[0] == AF_INET6;

	inet_ntop(address.data[0],
		  address.data + (is_v6 ? offsetof(struct sockaddr_in6, sin6_addr)
					: offsetof(struct sockaddr_in, sin_addr)),
		  host, sizeof(host));
	snprintf(text, sizeof(text), is_v6 ? "[%s]:%u" : "%s:%u", host, port);
	return text_from(text);
}
