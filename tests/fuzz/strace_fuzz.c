/* An strace log, through the importer into the analysis. */
#include <sys/mman.h>
#include <unistd.h>

#include "analyze/analysis.h"
#include "import/import.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	AUTO_CLOSE int fd = memfd_create("log", MFD_CLOEXEC);
	AUTO_FREE char *name = xasprintf("/proc/self/fd/%d", fd);
	CLEANUP(log_names_deinit) struct log_names names = {0};

	if (fd < 0 || write(fd, data, size) != (ssize_t)size ||
	    log_names_add(&names, name, true) < 0)
		abort();

	struct import *import =
		names.count ? import_open(&names, &(struct import_options){0}) : NULL;

	if (!import)
		return 0;

	struct analysis *analysis = analysis_new(&(struct analysis_options){0});
	struct sink *sink = analysis_sink_new(analysis);

	import_run(import, sink);
	sink->finish(sink);
	analysis_free(analysis);
	import_close(import);
	return 0;
}
