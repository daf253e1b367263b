/*
 * An image's symbols and debug information, in its own file or a separate one. Each is read on
 * first use. Set `image` and zero the rest.
 */
#pragma once

#include <elfutils/libdw.h>

#include "unwind/debug_file.h"
#include "unwind/symbols.h"

struct debug_info {
	const struct image *image; /* borrowed */
	struct image *separate;
	struct symbols symbols;
	Dwarf *frames;
	bool has_separate, has_symbols, has_frames; /* each was looked for */
};

/* The image with the DWARF: a separate file, or else `image`. */
const struct image *debug_info_image(struct debug_info *info, const struct debug_search *search);
const struct symbols *debug_info_symbols(struct debug_info *info,
					 const struct debug_search *search);
/* The unwind rules in .debug_frame, or NULL. The rest of the DWARF is not read. */
Dwarf_CFI *debug_info_cfi(struct debug_info *info, const struct debug_search *search);
void debug_info_deinit(struct debug_info *info);

bool image_has_dwarf(const struct image *image, bool *compressed);
