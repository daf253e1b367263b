/* Keeps untrusted bytes text, wherever they are shown. */
#pragma once

#include "base/buffer.h"

bool utf8_valid(const char *data, size_t size);

/* Copies printable UTF-8; control and invalid bytes become \n, \t or \xNN. */
void escape_terminal(struct buffer *out, const char *data, size_t size);

/* Copies valid UTF-8; each invalid byte becomes U+FFFD. */
void escape_utf8(struct buffer *out, const char *data, size_t size);

/* A JSON string with its quotes; each invalid byte becomes U+FFFD. */
void escape_json(struct buffer *out, const char *data, size_t size);

/* Two hex digits a byte. */
void escape_hex(struct buffer *out, const char *data, size_t size);
