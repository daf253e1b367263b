"""Compares the calls of two JSON traces, leaving out what differs between any two runs.

usage: same_events.py A B [PATH]    with PATH, only the calls on files under it
"""
import json
import re
import sys

UNSTABLE = re.compile(r"ts|dur.*|pid|tid|envp|l_pid|stx?_(ino|blocks|.time.*)|f_[bf](free|avail)")


def stable(value):
    if isinstance(value, dict):
        return {key: stable(item) for key, item in value.items() if not UNSTABLE.fullmatch(key)}
    if isinstance(value, list):
        return [stable(item) for item in value]
    if isinstance(value, str):
        return re.sub(r"0x[0-9a-f]{6,}|(?<=:\[)\d+|(?<=^/proc/)\d+", "N", value)
    return value


def calls(name, under):
    with open(name) as trace:
        for line in trace:
            event = json.loads(line)
            if event["type"] == "gap":
                sys.exit(f"{name} has a gap: {line}")
            if event["type"] == "call" and event.get("path", "").startswith(under):
                if event["op"] == "map":
                    del event["ret"]
                yield stable(event)


under = sys.argv[3] if len(sys.argv) > 3 else ""
first, second = list(calls(sys.argv[1], under)), list(calls(sys.argv[2], under))
for number, (a, b) in enumerate(zip(first, second)):
    if a != b:
        sys.exit(f"call {number} differs:\n{a}\n{b}")
if len(first) != len(second) or len(first) < 100:
    sys.exit(f"{len(first)} calls against {len(second)}")
