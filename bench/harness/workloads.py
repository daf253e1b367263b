"""The programs that are traced. Each runs in an empty directory."""

import os
import subprocess
from dataclasses import dataclass
from pathlib import Path
from typing import Callable

PROGRAMS = Path(__file__).resolve().parent.parent / "workloads"


@dataclass(frozen=True)
class Workload:
    about: str
    # Makes its inputs in the directory that it is given, and returns the command.
    prepare: Callable[[Path], list[str]]
    # Whether every run makes the same calls, so that the tools' counts must agree.
    deterministic: bool = True
    # Short runs are repeated more often.
    weight: int = 1


def compile_program(name: str, directory: Path) -> str:
    program = directory / name
    if not program.exists():
        subprocess.run([os.environ.get("CC", "cc"), "-O2", "-g", "-pthread", "-D_GNU_SOURCE",
                        "-o", program, PROGRAMS / f"{name}.c"], check=True)
    return str(program)


def command(*words: str) -> Callable[[Path], list[str]]:
    return lambda _: list(words)


def reader(threads: int, idle: int, depth: int, reads: int) -> Callable[[Path], list[str]]:
    def prepare(inputs: Path) -> list[str]:
        data = inputs / "data"
        data.write_bytes(bytes(reads * 64))
        return [compile_program("reader", inputs), str(data), str(threads), str(idle), str(depth)]

    return prepare


def sqlite_inserts(inputs: Path) -> list[str]:
    script = inputs / "inserts.sql"
    # Without syncs, so that the disk's latency does not hide the tracer's.
    script.write_text("pragma synchronous = off;\ncreate table t(n, text);\n" + "".join(
        f"insert into t values({n}, 'row number {n}');\n" for n in range(2000)))
    return ["sqlite3", "test.db", f".read '{script}'"]


def parallel_build(inputs: Path) -> list[str]:
    units = [f"unit{n}" for n in range(24)]
    for unit in units:
        (inputs / f"{unit}.c").write_text(
            "#include <pthread.h>\n#include <stdio.h>\n#include <stdlib.h>\n"
            f'int {unit}(int n) {{ return printf("%d", abs(n)); }}\n')
    return ["make", "-s", "-j4", "-f", "/dev/null", f"VPATH={inputs}", "CFLAGS=-O2",
            *(f"{unit}.o" for unit in units)]


def no_io(inputs: Path) -> list[str]:
    return [compile_program("no_io", inputs)]


PYTHON = ("/usr/bin/python3", "-B", "-c")
IMPORTS = "import argparse, asyncio, decimal, email.parser, http.client, json, logging, unittest"

ALL = {
    "dd": Workload("`dd bs=64`, 50,000 blocks", command(
        "dd", "if=/dev/zero", "of=out", "bs=64", "count=50000", "status=none")),
    "tar": Workload("tar of /usr/include", command("tar", "-cf", "out.tar", "-C", "/usr", "include")),
    "find": Workload("find in /usr/include and /usr/share, by size", command(
        "find", "/usr/include", "/usr/share", "!", "-readable", "-prune", "-o", "-size", "+1M")),
    "sqlite3": Workload("2,000 inserts, each its own transaction", sqlite_inserts),
    "imports": Workload("Python importing eight large modules", command(*PYTHON, IMPORTS)),
    "build": Workload("`make -j4` of 24 C files", parallel_build, deterministic=False),
    "threads": Workload("four threads, 20,000 reads each", reader(4, 0, 0, 20000)),
    "idle-threads": Workload("50,000 reads beside 2,000 idle threads", reader(1, 2000, 0, 50000)),
    "idle-start": Workload("the 2,000 idle threads alone", reader(1, 2000, 0, 0)),
    "no-io": Workload("ten million calls that are not I/O", no_io),
    "deep-stack": Workload("10,000 reads under 15 frames", reader(0, 0, 9, 10000)),
    "python-start": Workload("`python3 -c pass`", command(*PYTHON, "pass"), weight=2),
    "start-up": Workload("`true`", command("true"), weight=4),
}
