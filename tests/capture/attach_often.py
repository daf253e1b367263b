"""Attaches to a program again and again with --fast, and kills iotrace in half of the cases.

usage: attach_often.py SEED COUNT COMMAND...     the command says "up", and ends at a line of input
       attach_often.py SEED COUNT --pid PID      for a tree of processes that the caller looks after

Every other kill comes at a random moment. The rest come at the next of iotrace's ptrace requests
and writes to the program, in turn, through the library that KILLER_LIBRARY names. With
ALL_REQUESTS all kills come so, from the first request on, and the run ends after the last.
"""
import os
import random
import signal
import subprocess
import sys
import time

seed, count, command = int(sys.argv[1]), int(sys.argv[2]), sys.argv[3:]
chance = random.Random(seed)
program = None
if command[0] == "--pid":
    pid, options = int(command[1]), [["--tree"], ["--tree", "-e", "trace=%sync"]]
else:
    program = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE)
    assert program.stdout.readline() == b"up\n"
    pid, options = program.pid, [[], ["-f"], ["-f", "-k"], ["-e", "trace=%sync"]]


def recorder_mappings():
    with open(f"/proc/{pid}/maps") as maps:
        return [line for line in maps if "iotrace" in line or line.split()[1::3] == ["r-xp", "0"]
                and "[vdso]" not in line]


def attach(environment=None):
    return subprocess.Popen(
        ["iotrace", "--fast", *chance.choice(options), "-o", "often.bin", "-p", str(pid)],
        stderr=subprocess.PIPE, text=True, env=environment)


def detach(tracer, delay):
    notes = tracer.stderr.readline()
    time.sleep(delay)
    tracer.send_signal(signal.SIGINT)
    notes += tracer.stderr.read()
    tracer.wait()
    assert "stays out" not in notes, notes
    return notes


def main():
    is_sweep = "ALL_REQUESTS" in os.environ
    request = 0 if is_sweep else chance.randrange(8)
    killed_at_request = 0
    for turn in range(count):
        if turn % 2:
            tracer = attach()
            notes = detach(tracer, chance.uniform(0, 0.05))
            assert tracer.returncode == 0, (turn, notes)
        elif (turn % 4 or is_sweep) and "KILLER_LIBRARY" in os.environ:
            tracer = attach({**os.environ, "LD_PRELOAD": os.environ["KILLER_LIBRARY"],
                             "KILL_AT": str(request)})
            detach(tracer, 0.01)
            was_killed = tracer.returncode == -signal.SIGKILL
            killed_at_request += was_killed
            if is_sweep and not was_killed:
                break
            request = request + int(os.environ.get("KILL_STRIDE", 1)) if was_killed else 0
        else:
            tracer = attach()
            if chance.random() < 0.7:
                tracer.stderr.readline()
            time.sleep(chance.uniform(0, 0.06))
            if chance.random() < 0.3:
                tracer.send_signal(signal.SIGINT)
                time.sleep(chance.uniform(0, 0.005))
            tracer.kill()
            tracer.communicate()
        assert not program or program.poll() is None, f"it ended with {program.poll()} in turn {turn}"
        assert len(recorder_mappings()) <= 8, recorder_mappings()
        if turn % 100 == 99:
            print(f"# {turn + 1} attaches", flush=True)
    else:
        assert not is_sweep, "the last request was not reached"
    detach(attach(), 0.05)
    print(f"# {turn + 1} attaches, {killed_at_request} killed at a request; left:", recorder_mappings())
    assert not any("iotrace" in line for line in recorder_mappings())
    if program:
        print(program.communicate(b"\n")[0].decode(), end="")
        assert program.returncode == 0


try:
    main()
finally:
    if program:
        program.kill()
