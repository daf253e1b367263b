/* The words in which syscalls/ describes an argument. Only for the files that build the tables. */
#pragma once

#include "event/table_ids.h"

#define ARGUMENT(name_, kind_, ...)                                                                \
	{                                                                                          \
		.name = #name_, .kind = ARG_##kind_, __VA_ARGS__                                   \
	}

#define INT(name) ARGUMENT(name, INT, .width = WIDTH_INT)
#define UINT(name) ARGUMENT(name, UINT, .width = WIDTH_UINT)
#define LONG(name) ARGUMENT(name, INT, .width = WIDTH_LONG)
#define SIZE(name) ARGUMENT(name, UINT)
#define COUNT(name) ARGUMENT(name, UINT, .traits = TRAIT_REQUEST)
#define HEX(name) ARGUMENT(name, HEX)
#define HEX32(name) ARGUMENT(name, HEX, .width = WIDTH_UINT)
#define ADDRESS(name) ARGUMENT(name, ADDRESS)
#define IGNORED(name) ARGUMENT(name, UNUSED)
#define ID(name) ARGUMENT(name, INT, .width = WIDTH_ID)
#define OLD_ID(name) ARGUMENT(name, INT, .width = WIDTH_OLD_ID)
#define SIGNAL(name) ARGUMENT(name, SIGNAL, .width = WIDTH_INT)
#define DEVICE(name) ARGUMENT(name, DEVICE, .width = WIDTH_UINT)
#define MODE(name) ARGUMENT(name, MODE, .width = WIDTH_USHORT)
#define CREATE_MODE(name) ARGUMENT(name, CREATE_MODE, .width = WIDTH_USHORT)
#define FILE_MODE(name) ARGUMENT(name, FILE_MODE, .width = WIDTH_USHORT)
#define NAMED(name, set) ARGUMENT(name, NAMED, .width = WIDTH_UINT, .detail = SET_##set)
#define WIDE_NAMED(name, set, bits)                                                                \
	ARGUMENT(name, NAMED, .width = WIDTH_##bits, .detail = SET_##set)
#define VARIANT(name, selector) ARGUMENT(name, VARIANT, .link = (selector))

/* AT is where in the source the call acts. */
#define OFFSET(name, bits) ARGUMENT(name, OFFSET, .width = WIDTH_##bits)
#define AT(name, bits) ARGUMENT(name, OFFSET, .width = WIDTH_##bits, .traits = TRAIT_SOURCE_OFFSET)
#define HEX_AT(name, bits) ARGUMENT(name, HEX, .width = WIDTH_##bits, .traits = TRAIT_SOURCE_OFFSET)
#define OFFSET_OUT(name) ARGUMENT(name, OFFSET_OUT, .traits = TRAIT_OUT)

#define FD(name) ARGUMENT(name, FD, .width = WIDTH_INT, .role = ROLE_SOURCE)
#define FD2(name) ARGUMENT(name, FD, .width = WIDTH_INT, .role = ROLE_TARGET)
#define OTHER_FD(name) ARGUMENT(name, FD, .width = WIDTH_INT)
#define DIRFD(name) ARGUMENT(name, DIRFD, .width = WIDTH_INT)
#define PATH(name) ARGUMENT(name, PATH, .traits = TRAIT_IN | TRAIT_WHOLE, .role = ROLE_SOURCE)
#define PATH2(name) ARGUMENT(name, PATH, .traits = TRAIT_IN | TRAIT_WHOLE, .role = ROLE_TARGET)

#define STRING(name) ARGUMENT(name, STRING, .traits = TRAIT_IN)
#define LONG_STRING(name) ARGUMENT(name, STRING, .traits = TRAIT_IN | TRAIT_WHOLE)
#define STRING_OUT(name) ARGUMENT(name, STRING_OUT, .traits = TRAIT_OUT, .link = 1)
#define PATH_OUT(name) ARGUMENT(name, STRING_OUT, .traits = TRAIT_OUT | TRAIT_WHOLE, .link = 1)
#define STRINGS(name) ARGUMENT(name, STRING_LIST, .traits = TRAIT_IN)
#define ENVIRONMENT(name) ARGUMENT(name, ENVIRONMENT, .traits = TRAIT_IN)

#define BUF_IN(name) ARGUMENT(name, BUFFER, .traits = TRAIT_IN, .link = 1)
#define BUF_OUT(name) ARGUMENT(name, BUFFER, .traits = TRAIT_OUT, .link = 1)
#define IOV_IN(name) ARGUMENT(name, IOVEC, .traits = TRAIT_IN | TRAIT_REQUEST, .link = 1)
#define IOV_OUT(name) ARGUMENT(name, IOVEC, .traits = TRAIT_OUT | TRAIT_REQUEST, .link = 1)
#define MSG_IN(name) ARGUMENT(name, MSGHDR, .traits = TRAIT_IN | TRAIT_REQUEST)
#define MSG_OUT(name) ARGUMENT(name, MSGHDR, .traits = TRAIT_OUT | TRAIT_REQUEST)
#define MMSG_IN(name) ARGUMENT(name, MMSGHDR, .traits = TRAIT_IN | TRAIT_REQUEST, .link = 1)
#define MMSG_OUT(name) ARGUMENT(name, MMSGHDR, .traits = TRAIT_OUT | TRAIT_REQUEST, .link = 1)
#define SOCKADDR_IN(name) ARGUMENT(name, SOCKADDR, .traits = TRAIT_IN, .link = 1)
#define SOCKADDR_OUT(name) ARGUMENT(name, SOCKADDR, .traits = TRAIT_OUT, .link = 1)
#define SOCKOPT_IN(name) ARGUMENT(name, SOCKOPT, .traits = TRAIT_IN, .link = 1)
#define SOCKOPT_OUT(name) ARGUMENT(name, SOCKOPT, .traits = TRAIT_OUT, .link = 1)
#define DIRENTS(name, layout)                                                                      \
	ARGUMENT(name, DIRENTS, .traits = TRAIT_OUT, .detail = LAYOUT_##layout, .link = 1)

#define POINTER(name, layout, traits_) ARGUMENT(name, STRUCT, .traits = (traits_), .detail = layout)
#define IN(name, layout) POINTER(name, LAYOUT_##layout, TRAIT_IN)
#define OUT(name, layout) POINTER(name, LAYOUT_##layout, TRAIT_OUT)
#define IN_OUT(name, layout) POINTER(name, LAYOUT_##layout, TRAIT_IN | TRAIT_OUT)
#define AT_POINTER(name, layout)                                                                   \
	POINTER(name, LAYOUT_##layout, TRAIT_IN | TRAIT_OUT | TRAIT_SOURCE_OFFSET)
#define FROM_POINTER(name) POINTER(name, LAYOUT_loff, TRAIT_IN | TRAIT_SOURCE_OFFSET)
#define TO_POINTER(name) POINTER(name, LAYOUT_loff, TRAIT_IN | TRAIT_TARGET_OFFSET)

#define PAIR_IN(name, layout)                                                                      \
	ARGUMENT(name, ARRAY, .traits = TRAIT_IN, .detail = LAYOUT_##layout, .count = 2)
#define PAIR_OUT(name, layout)                                                                     \
	ARGUMENT(name, ARRAY, .traits = TRAIT_OUT, .detail = LAYOUT_##layout, .count = 2)
/* The call returns how many elements it filled. */
#define ARRAY_OUT(name, layout, most)                                                              \
	ARGUMENT(name, ARRAY, .traits = TRAIT_OUT, .detail = LAYOUT_##layout, .link = (most))
#define ARRAY_IN_OUT(name, layout)                                                                 \
	ARGUMENT(name, ARRAY, .traits = TRAIT_IN | TRAIT_OUT, .detail = LAYOUT_##layout, .link = 1)

#define FD_BITS(name, nfds) ARGUMENT(name, FD_SET, .traits = TRAIT_IN | TRAIT_OUT, .link = (nfds))
#define FD_SETS FD_BITS(readfds, -1), FD_BITS(writefds, -2), FD_BITS(exceptfds, -3)
