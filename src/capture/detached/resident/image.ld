/* One flat, read-only, position-independent piece of code. entry.S says why the order matters. */
ENTRY(recorder_entry)
SECTIONS
{
	.text 0 : {
		*(.start)
		HIDDEN(actions_code = .);
		*(.actions)
		HIDDEN(actions_end = .);
		HIDDEN(signals_code = .);
		*(.signals)
		HIDDEN(signals_end = .);
		*(.text .text.* .rodata .rodata.*)
	}
	/DISCARD/ : { *(*) }
}
