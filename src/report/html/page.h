/* page.html with its style and script, as embed.sh builds it. The data goes between the two. */
#pragma once

extern const unsigned char page_before_data[];
extern const unsigned char page_after_data[];
