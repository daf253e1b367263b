#include "base/suggest.h"

#include <ctype.h>
#include <string.h>

enum { LONGEST_WORD = 40 };

static bool same_letter(char a, char b)
{
	return tolower((unsigned char)a) == tolower((unsigned char)b);
}

/* Insertions, deletions, replacements and swaps of neighbours each count one. */
static size_t edit_distance(const char *a, size_t a_size, const char *b, size_t b_size)
{
	uint8_t cost[LONGEST_WORD + 1][LONGEST_WORD + 1] = {{0}};

	for (size_t i = 0; i <= a_size; i++) {
		for (size_t j = 0; j <= b_size; j++) {
			if (!i || !j) {
				cost[i][j] = i + j;
				continue;
			}

			int best = cost[i - 1][j - 1] + !same_letter(a[i - 1], b[j - 1]);

			best = MIN(best, MIN(cost[i - 1][j], cost[i][j - 1]) + 1);
			if (i > 1 && j > 1 && a[i - 1] == b[j - 2] && a[i - 2] == b[j - 1])
				best = MIN(best, cost[i - 2][j - 2] + 1);
			cost[i][j] = best;
		}
	}
	return cost[a_size][b_size];
}

void suggestion_offer(struct suggestion *suggestion, const char *candidate)
{
	size_t typed_size = strlen(suggestion->typed);
	size_t size = strlen(candidate);

	if (!typed_size || typed_size > LONGEST_WORD || size > LONGEST_WORD)
		return;

	size_t distance = edit_distance(suggestion->typed, typed_size, candidate, size);
	bool is_start = typed_size >= 3 && strncmp(candidate, suggestion->typed, typed_size) == 0;

	if (!is_start && distance > (typed_size + 2) / 3)
		return;
	if (!suggestion->best || distance < suggestion->distance) {
		suggestion->best = candidate;
		suggestion->distance = distance;
	}
}
