#include "capture/session/rank.h"

#include "base/units.h"
#include "event/event.h"

int capture_rank(void)
{
	static const char *const variables[] = {"OMPI_COMM_WORLD_RANK", "PMIX_RANK", "PMI_RANK",
						"MV2_COMM_WORLD_RANK", "SLURM_PROCID"};

	for (size_t i = 0; i < ARRAY_SIZE(variables); i++) {
		const char *value = getenv(variables[i]);
		uint64_t rank;

		if (value && parse_uint(value, INT32_MAX, &rank))
			return (int)rank;
	}
	return NONE;
}
