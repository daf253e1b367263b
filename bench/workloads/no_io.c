/* Ten million system calls that are not I/O. */
#include <sys/syscall.h>
#include <unistd.h>

int main(void)
{
	for (int i = 0; i < 10000000; i++)
		syscall(SYS_getppid);
	return 0;
}
