"""Makes marked calls from many kinds of place, and notes the stack that Python sees at each.

Usage: python_frames.py SCENARIO...
Each mark opens /trail/KEY, and account.PID gets a line of JSON with the key and the stack.
Every place is visited many times, so that the recorder comes to recognise it.
"""
import asyncio
import ctypes
import json
import marshal
import multiprocessing
import os
import sys
import threading
import traceback

ROUNDS = 12
libc = ctypes.CDLL(None)


def account():
    frames = [[f.name, f.filename, f.lineno] for f in traceback.extract_stack()[-2::-1]]
    key = os.urandom(8).hex()
    with open(f"account.{os.getpid()}", "a") as file:
        file.write(json.dumps({"path": "/trail/" + key, "frames": frames}) + "\n")
    return b"/trail/" + key.encode()


def mark():
    # ctypes lets go of the GIL for the call.
    libc.open(account(), os.O_RDONLY)


def lines():
    for _ in range(ROUNDS):
        mark()
        mark()
        max(1,
            mark() or 0,
            mark() or 0)


class Größe:
    def __init__(self):
        mark()

    @property
    def 値(self):
        mark()

    def __del__(self):
        mark()


def methods():
    for _ in range(ROUNDS):
        Größe().値


def generators():
    def inner():
        for _ in range(ROUNDS):
            yield mark()
            yield mark()

    def outer():
        yield from inner()

    list(outer())
    for _ in outer():
        pass


def coroutines():
    async def work():
        for _ in range(ROUNDS):
            mark()
            await asyncio.sleep(0)
            mark()

    async def other():
        await work()

    async def both():
        await asyncio.gather(work(), other())

    asyncio.run(both())


def other_lines():
    for _ in range(ROUNDS):
        mark()


def threads():
    # Later threads get the stacks of earlier ones.
    for targets in (lines, other_lines), (other_lines, lines):
        started = [threading.Thread(target=target) for target in targets]
        for thread in started:
            thread.start()
        for thread in started:
            thread.join()


def fork():
    other_lines()
    if os.fork() == 0:
        other_lines()
        os._exit(0)
    os.wait()


def fork_in_thread():
    thread = threading.Thread(target=fork)
    thread.start()
    thread.join()


def processes():
    for method in "fork", "spawn":
        process = multiprocessing.get_context(method).Process(target=other_lines)
        process.start()
        process.join()


def callback():
    @ctypes.CFUNCTYPE(ctypes.c_int, ctypes.c_void_p, ctypes.c_void_p)
    def compare(a, b):
        mark()
        return 0

    libc.qsort((ctypes.c_int * 2)(), 2, 4, compare)


def reused_code():
    """Code objects of one size come and go at one address. Some differ only in their line tables."""
    for load in (lambda code: code), (lambda code: marshal.loads(marshal.dumps(code))):
        for i in range(12):
            source = "for _ in range(8):\n" + "\n" * (i % 3) + " mark()"
            exec(load(compile(source, f"made{i // 6}.py", "exec")))


def recursion(depth=25):
    if depth:
        recursion(depth - 1)
    else:
        other_lines()


def attached():
    print("ready", flush=True)
    sys.stdin.readline()
    threads()
    lines()


if __name__ == "__main__":
    for name in sys.argv[1:]:
        globals()[name]()
