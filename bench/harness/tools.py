"""The tracers: how each is run, and how to count what it recorded."""

import os
import re
import subprocess
from dataclasses import dataclass
from pathlib import Path
from typing import Callable, Optional

UNTRACED = "untraced"


@dataclass(frozen=True)
class Count:
    calls: Optional[int] = None
    lost: Optional[int] = None


@dataclass(frozen=True)
class Tool:
    # The words before the command. {iotrace} and {calls} are filled in, and {out} is a directory.
    # {choice} is iotrace's option for those calls, where they are not its default.
    words: str
    count: Callable[[Path, Path], Count]
    # Whether it promises every call, so that a different count is a fault.
    exact: bool = True
    # A slow tool gets fewer rounds.
    slow: bool = True


def default_calls(iotrace: Path, waits: bool) -> list[str]:
    """The calls that iotrace traces by default on this machine, and if asked those that wait."""
    listing = subprocess.run([iotrace, "--list"], check=True, capture_output=True, text=True).stdout
    rows = [line.split() for line in listing.splitlines() if "%" in line]
    return [name for name, _number, _op, classes in rows
            if (waits or "%wait" not in classes)
            and ("%process" not in classes or "%file" in classes)]


def known_to_perf(calls: list[str]) -> list[str]:
    """perf refuses calls newer than itself, and names the first few of them each time."""
    while True:
        refusal = subprocess.run(["perf", "trace", "-o", os.devnull, "-e", ",".join(calls), "true"],
                                 capture_output=True, text=True, check=False).stderr
        named = re.search(r"syntax error: '([\w,]+)", refusal)
        known = [call for call in calls if not named or call not in named[1].split(",")]
        if known == calls:
            return calls
        calls = known


def count_nothing(_iotrace: Path, _out: Path) -> Count:
    return Count()


def count_binary(iotrace: Path, out: Path) -> Count:
    table = subprocess.run([iotrace, "replay", "-c", out / "trace.bin"], check=True,
                           capture_output=True, text=True).stdout
    total = next(line for line in table.splitlines() if line.endswith(" total"))
    gaps = re.search(r"has (\d+) gap", table)
    return Count(int(total.split()[3]), int(gaps[1]) if gaps else 0)


def count_lines(_iotrace: Path, out: Path) -> Count:
    """Reads strace's grammar. An anonymous mapping is not I/O, and a restart is no new call."""
    call = re.compile(rb"(\[pid +\d+\] |\d+ +)?\w+\(")
    calls = 0
    with open(out / "trace.txt", "rb") as lines:
        for line in lines:
            calls += bool(call.match(line)) and b"MAP_ANONYMOUS" not in line
            calls -= b"= ? ERESTART" in line
    return Count(calls, 0)


def count_perf(_iotrace: Path, out: Path) -> Count:
    call = re.compile(rb" *[\d.]+ \([^)]*\): .*?/\d+ \w+\(")
    calls = lost = 0
    with open(out / "trace.txt", "rb") as lines:
        for line in lines:
            calls += bool(call.match(line)) and b"ANONYMOUS" not in line
            if gap := re.match(rb"LOST (\d+) events", line):
                lost += int(gap[1])
    return Count(calls, lost)


def iotrace_with(flags: str) -> Tool:
    return Tool("{iotrace} -f --stats {choice} -o {out}/trace.bin " + flags, count_binary,
                slow="--no-fast" in flags)


STRACE = "strace -f --seccomp-bpf -y -T -e trace={calls} -o {out}/trace.txt"

ALL = {
    UNTRACED: Tool("", count_nothing, slow=False),
    "iotrace": iotrace_with(""),
    "iotrace-k": iotrace_with("-k"),
    "iotrace-report": Tool("{iotrace} report -o {out}/report.txt --", count_nothing, exact=False,
                           slow=False),
    "iotrace-stops": iotrace_with("--no-fast"),
    "iotrace-stops-k": iotrace_with("--no-fast -k"),
    "iotrace-stops-text": Tool("{iotrace} --no-fast -f -T {choice} -o {out}/trace.txt", count_lines),
    "strace": Tool(STRACE, count_lines),
    "strace-k": Tool(STRACE + " -k", count_lines),
    "perf-trace": Tool("perf trace -e {calls} -o {out}/trace.txt --", count_perf, exact=False),
    # It hooks the C library's functions, so its events are not system calls.
    "gprofng": Tool("gprofng collect app -p off -i on -o {out}/trace.er", count_nothing, exact=False),
}

DEFAULT = ["iotrace", "iotrace-k", "iotrace-report", "iotrace-stops", "strace", "perf-trace", "gprofng"]
