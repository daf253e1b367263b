/* Makes the calls whose 64-bit values an i386 program passes in two registers. */
#define _FILE_OFFSET_BITS 64
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

int main(void)
{
	const off_t far = (off_t)5 << 30;
	struct flock lock = {.l_type = F_WRLCK, .l_start = far, .l_len = 4};
	int fd = open("large", O_RDWR | O_CREAT, 0600);
	struct stat status;
	char data[8];

	return ftruncate(fd, far - 1) || fcntl(fd, F_SETLK, &lock) ||
	       pwrite(fd, "ab", 2, far) != 2 || lseek(fd, far + 2, SEEK_SET) != far + 2 ||
	       write(fd, "cd", 2) != 2 || pread(fd, data, sizeof(data), far) != 4 ||
	       stat("large", &status) || close(fd);
}
