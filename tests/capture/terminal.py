"""Types into an interactive bash on a pty. Usage: terminal.py SCENARIO [PREFIX]"""

import os
import pty
import re
import signal
import sys
import time

scenario, prefix = sys.argv[1], " ".join(sys.argv[2:])
unread = ""
shell, terminal = pty.fork()
if not shell:
    for number in signal.SIGINT, signal.SIGQUIT, signal.SIGPIPE, signal.SIGTSTP:
        signal.signal(number, signal.SIG_DFL)
    os.environ.update(PS1="outer> ", TERM="vt100")
    os.execvp("bash", ["bash", "--norc", "--noediting", "-i"])


def expect(pattern):
    """Returns what came before the pattern."""
    global unread
    while not (found := re.search(pattern, unread)):
        more = os.read(terminal, 4096).decode(errors="replace")
        print(more, end="", flush=True)
        unread += more
    before, unread = unread[:found.start()], unread[found.end():]
    return before


def press(keys):
    os.write(terminal, keys.encode())


def expect_status(status):
    expect("outer> ")
    press("echo status=$?.\n")
    assert expect(r"(?<=\d)\.\r").endswith(f"status={status}")
    expect("outer> ")


def expect_job(state):
    """Asks until it is so. bash can miss a SIGCHLD, and looks again when it runs a program."""
    while True:
        press("env true; jobs; echo lis''ted\n")
        if state in expect("listed"):
            return
        time.sleep(0.01)


def runs(group):
    for pid in filter(str.isdigit, os.listdir("/proc")):
        try:
            with open(f"/proc/{pid}/stat") as stat:
                state, _, own_group = stat.read().rpartition(")")[2].split()[:3]
        except OSError:
            continue
        if int(own_group) == group and state not in "TtZ":
            return True
    return False


def suspend_and_resume():
    job = os.tcgetpgrp(terminal)
    press("\x1a")
    expect("Stopped")
    # The shell knows only of its child. A reader that has yet to stop would take the next line.
    while runs(job):
        time.sleep(0.01)
    expect_status(128 + signal.SIGTSTP)
    press("fg\n")
    while os.tcgetpgrp(terminal) == shell:
        time.sleep(0.01)


def interrupt():
    press(f"{prefix} sh -c 'echo u''p; exec cat'\n")
    expect("up\r")
    press("\x03")
    expect_status(128 + signal.SIGINT)


def handlers():
    press(f"{prefix} signalled listen\n")
    expect("listening")
    press("\x03")
    expect("INT")
    # This one goes through iotrace, after any second INT.
    os.kill(os.tcgetpgrp(terminal), signal.SIGALRM)
    assert "INT" not in expect("ALRM")
    press("\n")
    expect_status(0)


def suspend():
    press(f"{prefix} sh -c 'cat | sed -u y/i/o/'\n")
    for _ in range(3):
        press("ping\n")
        expect("pong")
        suspend_and_resume()
    press("\x04")
    expect_status(0)


def background():
    press(f"{prefix} sed -u y/i/o/ &\n")
    expect_job("Stopped")
    press("fg\nping\n")
    expect("pong")
    press("\x04")
    expect_status(0)


def kill_stopped():
    press(f"{prefix} sed -u y/i/o/ &\n")
    expect_job("Stopped")
    press("kill %1\n")
    expect_job("Terminated")


def editor():
    with open("note", "w") as note:
        note.write("first\n")
    press(f"{prefix} vim -u NONE -i NONE -n note\n")
    expect("first")
    suspend_and_resume()
    expect("first")
    press(":s/first/second/\r:wq\r")
    expect_status(0)
    assert open("note").read() == "second\n"


def inner_shell():
    press(f"PS1='in''ner> ' {prefix} bash --norc --noediting -i\n")
    expect("inner> ")
    press("sed -u y/i/o/\nping\n")
    expect("pong")
    press("\x1a")
    expect("Stopped(?s:.*)inner> ")
    press("fg\nping\n")
    expect("pong")
    press("\x03")
    expect("inner> ")
    press("exit 5\n")
    expect_status(5)


def hang_up():
    press(f"{prefix} sh -c 'trap \"echo >hung-up; exit\" HUP; echo u''p; while :; do sleep 0.1; done'\n")
    expect("up\r")
    os.close(terminal)
    while not os.path.exists("hung-up"):
        time.sleep(0.01)
    os.remove("hung-up")


expect("outer> ")
globals()[scenario]()
