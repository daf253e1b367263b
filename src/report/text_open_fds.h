#pragma once

#include "analyze/hangs.h"
#include "report/page.h"

/* The fds that -p found, against the limit, and the deleted files among them. */
void put_open_fds(struct page *page, const struct hangs *hangs, bool brief);
