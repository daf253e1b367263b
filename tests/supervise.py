"""Usage: supervise.py SECONDS COMMAND...

Runs a test file so that it ends, and leaves no process behind. The timeout of bats is a
signal to its shell, which waits on regardless while a program ignores SIGTERM or holds a pipe.
So when the command prints nothing for SECONDS, this lists its processes and kills them all.
"""
import ctypes
import os
import select
import signal
import subprocess
import sys
from pathlib import Path

PR_SET_CHILD_SUBREAPER = 36


def read(path):
    try:
        return Path(path).read_text(errors="replace")
    except OSError:
        return ""


def descendants():
    children = {}
    for pid in filter(str.isdigit, os.listdir("/proc")):
        fields = read(f"/proc/{pid}/stat").rpartition(")")[2].split()
        if fields:
            children.setdefault(int(fields[1]), []).append(int(pid))
    found = list(children.get(os.getpid(), []))
    for pid in found:
        found += children.pop(pid, [])
    return found


def describe(pid):
    print(f"# {pid}: {read(f'/proc/{pid}/cmdline').replace(chr(0), ' ')[:200]!r}")
    for task in sorted(Path(f"/proc/{pid}").glob("task/*"))[:8]:
        status = dict(line.split(":", 1) for line in read(task / "status").splitlines())
        facts = [f"{key}={status.get(key, '').strip()}"
                 for key in ("State", "PPid", "TracerPid", "SigPnd", "ShdPnd")]
        print("#   ", task.name, *facts, read(task / "wchan"), read(task / "syscall")[:40].strip())


def reap(command):
    """Collects what has ended, as init would. True while any child is left."""
    try:
        while (ended := os.waitpid(-1, os.WNOHANG))[0]:
            if ended[0] == command.pid:
                command.returncode = os.waitstatus_to_exitcode(ended[1])
    except ChildProcessError:
        return False
    return True


def relay(command, patience):
    """Copies the output until the command has ended. False if it fell silent."""
    tick = 0.1
    silence = 0
    sources = [command.stdout]
    while silence < patience:
        ended = command.returncode is not None
        if select.select(sources, [], [], 0 if ended else tick if sources else tick / 10)[0]:
            data = os.read(command.stdout.fileno(), 1 << 16)
            sys.stdout.buffer.write(data)
            sys.stdout.flush()
            sources = sources if data else []
            silence = 0
        elif ended:
            return True
        else:
            silence += tick if sources else tick / 10
        reap(command)
    return False


def kill_all(command):
    for _ in range(500):
        if not reap(command):
            return
        for pid in descendants():
            try:
                os.kill(pid, signal.SIGKILL)
            except (ProcessLookupError, PermissionError):
                pass
        select.select([], [], [], 0.01)


def main():
    patience = float(sys.argv[1])
    if ctypes.CDLL(None).prctl(PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0) != 0:
        sys.exit("supervise.py: cannot adopt orphans")
    for number in signal.SIGTERM, signal.SIGHUP, signal.SIGINT:
        signal.signal(number, lambda number, _: sys.exit(128 + number))
    # In a session of its own, so that a process group that we adopt still counts as orphaned.
    command = subprocess.Popen(sys.argv[2:], stdin=subprocess.DEVNULL, stdout=subprocess.PIPE,
                               stderr=subprocess.STDOUT, start_new_session=True)
    try:
        if relay(command, patience):
            return command.returncode if command.returncode >= 0 else 128 - command.returncode
        for pid in descendants():
            describe(pid)
        print(f"Bail out! No result for {patience:g} s; the processes above were killed")
        return 1
    finally:
        kill_all(command)


sys.exit(main())
