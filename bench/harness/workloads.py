"""The programs that are traced. Each runs in an empty directory."""

import os
import subprocess
from dataclasses import dataclass
from pathlib import Path
from typing import Callable, Optional

from . import redis

PROGRAMS = Path(__file__).resolve().parent.parent / "workloads"

# Puts a running server under load, ends it, and returns the seconds that count.
Client = Callable[["subprocess.Popen[bytes]", list[str], Path, float], float]


@dataclass(frozen=True)
class Workload:
    about: str
    # Makes its inputs in the directory that it is given, and returns the command.
    prepare: Callable[[Path], list[str]]
    # Whether every run makes the same calls, so that the tools' counts must agree.
    deterministic: bool = True
    # Short runs are repeated more often.
    weight: int = 1
    # A server's. Its waits are traced too.
    client: Optional[Client] = None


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


def source_tree(inputs: Path) -> Path:
    """1,000 files of 2 to 20 KB in 50 directories, the same on every machine."""
    tree = inputs / "tree"
    for number in range(1000):
        path = tree / f"part{number % 50}" / f"file{number}.c"
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text("".join(f"int value_{number}_{line} = {line};\n"
                                for line in range(100 + number * 37 % 700)))
    return tree


def on_tree(script: str) -> Callable[[Path], list[str]]:
    """A shell script, with the tree as $1."""
    return lambda inputs: ["sh", "-ec", script, "sh", str(source_tree(inputs))]


def git_clone(inputs: Path) -> list[str]:
    tree = source_tree(inputs)
    for words in ("init -q", "add .", "commit -q -m files", "gc -q"):
        subprocess.run(["git", "-c", "user.name=bench", "-c", "user.email=bench@example.invalid",
                        *words.split()], cwd=tree, check=True,
                       env={**os.environ, "GIT_CONFIG_GLOBAL": os.devnull})
    return ["sh", "-ec", 'git clone -q "$1" copy; git -C copy status', "sh", str(tree)]


def perl_words(inputs: Path) -> list[str]:
    return ["perl", "-MFile::Find", "-e",
            "find(sub { -f or return; open my $in, '<', $_ or die; "
            "while (my $line = <$in>) { $n++ if $line =~ /7;/ } }, shift)",
            str(source_tree(inputs))]


def no_io(inputs: Path) -> list[str]:
    return [compile_program("no_io", inputs)]


PYTHON = ("/usr/bin/python3", "-B", "-c")
IMPORTS = "import argparse, asyncio, decimal, email.parser, http.client, json, logging, unittest"

# The geometric mean is over these.
EVERYDAY = {
    # grep reads /proc/self/maps, which the recorder's mappings make longer.
    "grep": Workload("`grep -r` in /usr/include", command("grep", "-rc", "O_DIRECT", "/usr/include"),
                     deterministic=False),
    "find": Workload("find by size in /usr/include", command("find", "/usr/include", "-size", "+1M")),
    "tar": Workload("tar of /usr/include", command("tar", "-cf", "out.tar", "-C", "/usr", "include")),
    "cp-rm": Workload("`cp -r` of 1,000 files, then `rm -r`",
                      on_tree('cp -r "$1" copy; rm -r copy'), deterministic=False),
    "shell": Workload("`cat $f | wc -l` over 200 files",
                      on_tree('for f in "$1"/part1?/*; do cat "$f" | wc -l; done'), deterministic=False),
    "build": Workload("`make -j4` of 24 C files", parallel_build, deterministic=False),
    "git": Workload("`git clone` of 1,000 files, then `git status`", git_clone, deterministic=False),
    "sqlite3": Workload("2,000 inserts, each its own transaction, without syncs", sqlite_inserts),
    "perl": Workload("Perl reading 1,000 files by line", perl_words),
    "python-start": Workload("`python3 -c pass`", command(*PYTHON, "pass"), weight=2),
    "imports": Workload("Python importing eight large modules", command(*PYTHON, IMPORTS)),
    "reopen": Workload("Python opening 20 files 5,000 times",
                       command(*PYTHON[:2], str(PROGRAMS / "reopen.py"))),
    "node-start": Workload("`node -e 0`", command("node", "-e", "0"), deterministic=False),
    "redis": Workload("redis-benchmark against a traced redis, with its waits", redis.server,
                      deterministic=False, client=redis.client),
}

# Each of these strains one part of a tracer.
EXTREME = {
    "dd": Workload("`dd bs=64`, 50,000 blocks", command(
        "dd", "if=/dev/zero", "of=out", "bs=64", "count=50000", "status=none")),
    "threads": Workload("four threads, 20,000 reads each", reader(4, 0, 0, 20000)),
    "idle-threads": Workload("50,000 reads beside 2,000 idle threads", reader(1, 2000, 0, 50000)),
    "idle-start": Workload("the 2,000 idle threads alone", reader(1, 2000, 0, 0)),
    "no-io": Workload("ten million calls that are not I/O", no_io),
    "deep-stack": Workload("10,000 reads under 15 frames", reader(0, 0, 9, 10000)),
    "start-up": Workload("`true`", command("true"), weight=4),
}

ALL = EVERYDAY | EXTREME
GROUPS = {"everyday": EVERYDAY, "extreme": EXTREME}
