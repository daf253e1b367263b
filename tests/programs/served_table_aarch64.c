/* For --fast -p: a function's unwind entry takes in a table, with a word that looks like a call. */
#include "served.h"

uint32_t second_word(void);

__asm__(".pushsection .text\n .globl second_word\n"
	"second_word: .cfi_startproc\n adr x0, 1f\n ldr w0, [x0, 4]\n ret\n"
	"1: .word 0x428a2f98, 0xd4000001, 0x71374491\n .cfi_endproc\n .popsection");

static void tell_word(void)
{
	SAY("word %x\n", second_word());
}

int main(void)
{
	serve(tell_word);
	return 0;
}
