/* The CRC-32 of gzip and of .gnu_debuglink. */
#pragma once

#include "base/util.h"

/* The first call fills a table, so it must not race with another. */
uint32_t crc32_of(const void *data, size_t size);
