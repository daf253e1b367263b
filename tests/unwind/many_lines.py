"""many_lines.py LINES DEPTH TIMES ...: for each triple, makes that many lines under one native stack
and runs each TIMES times in a row, DEPTH calls deep. Each line opens a path that holds its number."""
import os
import sys


def descend(depth, function, times):
    return descend(depth - 1, function, times) if depth else function(times)


def attempt(path):
    try:
        os.open(path, os.O_RDONLY)
    except OSError:
        pass


numbers = [int(word) for word in sys.argv[1:]]
for part, (lines, depth, times) in enumerate(zip(*[iter(numbers)] * 3)):
    source = "def run(times):\n" + "".join(
        f" for _ in range(times): attempt('/trail/{part}/{line + 2}')\n" for line in range(lines))
    exec(compile(source, "made", "exec"))
    descend(depth, run, times)
