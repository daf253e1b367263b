/* A library whose probe fires only while its semaphore is raised. */
#define _SDT_HAS_SEMAPHORES 1 /* NOLINT */
#include <sys/sdt.h>

volatile unsigned short plugin_called_semaphore __attribute__((section(".probes")));

int plugin_call(int number)
{
	if (plugin_called_semaphore)
		STAP_PROBE1(plugin, called, number);
	return plugin_called_semaphore;
}
