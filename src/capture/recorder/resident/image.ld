/* The recorder is one flat, read-only, position-independent piece of code. */
ENTRY(recorder_entry)
SECTIONS
{
	.text 0 : { *(.start) *(.text .text.* .rodata .rodata.*) }
	/DISCARD/ : { *(*) }
}
