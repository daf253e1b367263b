/*
 * Replaces names by numbered ones: the same name always by the same. The numbers count
 * in the order of first sight, so that no guess at a name can be checked against them.
 */
#pragma once

#include "base/buffer.h"
#include "base/text.h"

/* Zero-initialise. */
struct pseudonyms {
	struct pseudonym *table;
};

void pseudonyms_deinit(struct pseudonyms *names);

/* Each appends the replacement of the bytes to `out`. */
typedef void pseudonym_writer(struct pseudonyms *names, struct buffer *out, const char *data,
			      size_t size);

/* A symbol, a tag or a thread's name. */
pseudonym_writer pseudonym_put_word;
/* Each component of a path. Slashes, dots, and the kernel's own names for things stay. */
pseudonym_writer pseudonym_put_path;
/* A struct sockaddr. Ports stay, as do the loopback and the unspecified address. */
pseudonym_writer pseudonym_put_sockaddr;
/* The addresses and the path in a socket's endpoints, such as "TCP:[1.2.3.4:5->6.7.8.9:10]". */
pseudonym_writer pseudonym_put_endpoint;

/* NULL for NULL. */
struct text *pseudonym_of(struct pseudonyms *names, pseudonym_writer *put, const struct text *text);
