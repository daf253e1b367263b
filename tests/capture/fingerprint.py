"""Prints all of a process that --fast -p changes, to compare before and after.

usage: fingerprint.py PID
"""
import ctypes
import os
import sys
import zlib

SEIZE, INTERRUPT, DETACH, PEEKUSER = 0x4206, 0x4207, 17, 3
GS_BASE = 22 * 8
WAIT_ALL = 0x40000000

pid = int(sys.argv[1])
ptrace = ctypes.CDLL(None).ptrace
ptrace.argtypes = [ctypes.c_long] * 4
ptrace.restype = ctypes.c_long

with open(f"/proc/{pid}/maps") as maps, open(f"/proc/{pid}/mem", "rb", 0) as memory:
    for line in maps:
        fields = line.split()
        start, end = (int(number, 16) for number in fields[0].split("-"))
        if "x" in fields[1] and fields[-1] != "[vsyscall]":
            print(line.strip(), zlib.crc32(os.pread(memory.fileno(), end - start, start)))
        elif "memfd" in line or start >> 32 == 0x7E9A:
            print(line.strip())
with open(f"/proc/{pid}/status") as status:
    print(*(line for line in status if line.startswith(("SigCgt", "SigIgn"))))
print([fd for fd in os.listdir(f"/proc/{pid}/fd")
       if os.path.exists(path := f"/proc/{pid}/fd/{fd}") and "memfd" in os.path.realpath(path)])

bases = set()
for tid in map(int, os.listdir(f"/proc/{pid}/task")):
    if ptrace(SEIZE, tid, 0, 0) or ptrace(INTERRUPT, tid, 0, 0):
        continue
    _, stop = os.waitpid(tid, WAIT_ALL)
    if os.WIFSTOPPED(stop):
        bases.add(ptrace(PEEKUSER, tid, GS_BASE, 0))
        ptrace(DETACH, tid, 0, 0 if stop >> 16 else os.WSTOPSIG(stop))
print("gs", bases)
