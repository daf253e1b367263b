/* A library with a system call of its own: long put(fd, data, size) writes. */
__asm__(".pushsection .text\n .globl put\n .type put, %function\n put: .cfi_startproc\n"
#ifdef __x86_64__
	"mov $1, %eax\n syscall\n"
#else
	"mov x8, 64\n svc 0\n"
#endif
	"ret\n .cfi_endproc\n .popsection");
