/* The architectures whose calls are decoded. Traces store these values: only append. */
#pragma once

#include "base/util.h"

enum arch { ARCH_X86_64, ARCH_I386, ARCH_AARCH64, ARCH_COUNT };

#if defined(__x86_64__)
#define ARCH_NATIVE ARCH_X86_64
#elif defined(__aarch64__)
#define ARCH_NATIVE ARCH_AARCH64
#else
#error "iotrace runs on x86_64 and aarch64"
#endif

static inline size_t arch_word_size(enum arch arch)
{
	return arch == ARCH_I386 ? 4 : 8;
}

static inline const char *arch_name(enum arch arch)
{
	return arch == ARCH_X86_64 ? "x86_64" : arch == ARCH_I386 ? "i386" : "aarch64";
}
