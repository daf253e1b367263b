/* Where a version of CPython keeps the members that lead to a thread's frames. */
#pragma once

#include "unwind/interpreters/interpreter.h"

/* Offsets in bytes. The comments give CPython's names. */
struct cpython_layout {
	unsigned minor;
	bool free_threaded;

	/* _PyRuntimeState and PyInterpreterState */
	uint32_t finalizing, first_interpreter, next_interpreter, first_thread;
	/* PyThreadState. In 3.11 and 3.12, `current_frame` is in the _PyCFrame that `cframe` leads
	 * to. */
	uint32_t next_thread, thread_id, cframe, current_frame, previous_cframe;
	/* PyFrameObject, and from 3.11 _PyInterpreterFrame */
	uint32_t previous, code, instruction, owner, is_entry, copy_index;
	/* PyCodeObject. A free-threaded build has `copies` of the bytecode for its threads. */
	uint32_t filename, name, line_table, first_line, first_traceable, bytecode, copies;
	/* PyObject, PyBytesObject and PyASCIIObject. In the last two, the hash follows the length.
	 */
	uint32_t type, length, bytes, string_state, ascii, other_text;
};

/* `runtime` is the address of _PyRuntime. False, after a note, for a version that is not known. */
bool cpython_layout_find(struct cpython_layout *layout, struct interpreter_walk *walk,
			 const struct loaded_module *module, uint64_t runtime);
