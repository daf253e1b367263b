#pragma once

#include "base/buffer.h"
#include "event/stack.h"

/* The member "site"; nothing for NULL. */
void json_put_site(struct buffer *out, const struct frame *frame);
