/* A siginfo, of a signal that was delivered or in a call's arguments. */
#include <signal.h>

#include "print/printer.h"

/* The fields of LAYOUT_siginfo. */
enum { SIGNO, CODE, ERROR, PID, UID, STATUS, USER_TIME, SYSTEM_TIME, POINTER, ADDRESS };

enum { TICKS_PER_SECOND = 100 };

bool signal_has_status(const struct signal_event *signal)
{
	return signal->number == SIGCHLD && signal->code > 0 && signal->code != SI_KERNEL;
}

bool signal_has_sender(const struct signal_event *signal)
{
	return signal->code == SI_USER || signal->code == SI_TKILL || signal->code == SI_QUEUE ||
	       signal->code == SI_MESGQ || signal_has_status(signal);
}

bool signal_has_address(const struct signal_event *signal)
{
	int number = signal->number;

	return signal->code > 0 && (number == SIGSEGV || number == SIGBUS || number == SIGILL ||
				    number == SIGFPE || number == SIGTRAP);
}

static void put_code(struct printer *printer, const struct signal_event *signal)
{
	static const enum set_id sets[] = {
		[SIGCHLD] = SET_si_child, [SIGSEGV] = SET_si_segv, [SIGBUS] = SET_si_bus,
		[SIGILL] = SET_si_ill,	  [SIGFPE] = SET_si_fpe,   [SIGTRAP] = SET_si_trap,
		[SIGIO] = SET_si_poll,	  [SIGSYS] = SET_si_sys,
	};
	bool general = signal->code <= 0 || signal->code == SI_KERNEL ||
		       (size_t)signal->number >= ARRAY_SIZE(sets);

	put_named(printer, general ? SET_si_code : sets[signal->number], (uint32_t)signal->code);
}

void put_signal_code(struct printer *printer)
{
	put_code(printer, &printer->event->signal);
}

static void put_ticks(struct printer *printer, const char *key, uint64_t ticks)
{
	put_uint_member(printer, key, ticks);
	if (!ticks || printer->json)
		return;
	put(printer, " /* ");
	buffer_put_uint(printer->out, ticks / TICKS_PER_SECOND);
	put(printer, ".");
	put_padded(printer, ticks % TICKS_PER_SECOND, 10, 2, '0');
	put(printer, " s */");
}

void put_siginfo(struct printer *printer, const struct signal_event *signal,
		 const struct record *whole)
{
	put(printer, "{");
	put_key(printer, "si_signo");
	put_signal(printer, signal->number);
	put_key(printer, "si_code");
	put_code(printer, signal);
	if (whole && whole->values[ERROR])
		put_int_member(printer, "si_errno", (int64_t)whole->values[ERROR]);
	if (signal_has_sender(signal)) {
		put_key(printer, "si_pid");
		put_pid(printer, signal->sender);
		put_uint_member(printer, "si_uid", signal->uid);
	}
	if (signal_has_status(signal)) {
		put_key(printer, "si_status");
		put_scalar(printer, signal->code == CLD_EXITED ? ARG_INT : ARG_SIGNAL, SET_NONE,
			   (uint64_t)signal->status);
	}
	if (signal->has_times && signal_has_status(signal) &&
	    (whole || printer->options->as_strace)) {
		put_ticks(printer, "si_utime", signal->user_time);
		put_ticks(printer, "si_stime", signal->system_time);
	}
	if (whole && whole->values[POINTER] && signal->code < 0 && signal->code != SI_TKILL) {
		put_int_member(printer, "si_int", (int32_t)whole->values[POINTER]);
		put_key(printer, "si_ptr");
		put_address(printer, whole->values[POINTER]);
	}
	if (signal_has_address(signal)) {
		put_key(printer, "si_addr");
		put_address(printer, signal->addr);
	}
	put(printer, "}");
}

void put_siginfo_record(struct printer *printer, const struct record *whole)
{
	const uint64_t *values = whole->values;
	const struct signal_event signal = {
		.number = (int)values[SIGNO],
		.code = (int)values[CODE],
		.sender = (pid_t)values[PID],
		.uid = (uint32_t)values[UID],
		.status = (int)values[STATUS],
		.addr = values[ADDRESS],
		.has_times = true,
		.user_time = values[USER_TIME],
		.system_time = values[SYSTEM_TIME],
	};

	if (!signal.number) {
		put(printer, "{}");
		return;
	}

	/* waitid fills the fields up to si_status only, though strace shows the others too. */
	bool is_partial =
		printer->event->call.row->id == CALL_waitid && !printer->options->as_strace;

	put_siginfo(printer, &signal, is_partial ? NULL : whole);
}
