/* The advice of small-reads and small-writes: how each language and library buffers. */
#pragma once

#include "analyze/rule.h"

void put_read_advice(struct buffer *out, const struct cause *cause);
void put_write_advice(struct buffer *out, const struct cause *cause);
