"""Runs one tool on one workload, and gathers the figures."""

import math
import os
import re
import shutil
import signal
import statistics
import subprocess
from dataclasses import dataclass, field
from pathlib import Path
from typing import Optional

from . import tools, workloads


@dataclass(frozen=True)
class Sample:
    wall: float  # seconds
    cpu: float  # seconds, of the tracer and the program together
    peak: int  # bytes resident in the largest process
    messages: str  # what went to stderr

    def tracer_cpu(self) -> Optional[float]:
        """In seconds, from iotrace's --stats."""
        found = re.search(r"tracer used ([\d.]+) (ms|s) of CPU", self.messages)
        return float(found[1]) / (1000 if found[2] == "ms" else 1) if found else None

    def stops(self) -> Optional[int]:
        found = re.search(r"(\d+) stops", self.messages)
        return int(found[1]) if found else None


@dataclass
class Result:
    samples: list[Sample] = field(default_factory=list)
    size: int = 0
    count: tools.Count = tools.Count()
    timed_out_at: Optional[float] = None
    failure: Optional[str] = None

    @property
    def complete(self) -> bool:
        return self.timed_out_at is None and self.failure is None

    @property
    def wall(self) -> float:
        return self.timed_out_at or statistics.median(sample.wall for sample in self.samples)


def empty_directory(path: Path) -> Path:
    shutil.rmtree(path, ignore_errors=True)
    path.mkdir()
    return path


class Bench:
    def __init__(self, directory: Path, iotrace: Path, timeout: float, budget: float = math.inf) -> None:
        self.directory = directory
        self.iotrace = iotrace
        self.timeout = timeout
        self.budget = budget
        self.stopwatch = workloads.compile_program("stopwatch", directory)
        self.known_calls: dict[tuple[str, bool], str] = {}

    def calls_for(self, program: str, waits: bool) -> str:
        """iotrace's calls, but for those that are newer than the peer."""
        if (program, waits) not in self.known_calls:
            calls = tools.default_calls(self.iotrace, waits)
            if program == "strace":
                calls = [f"?{call}" for call in calls]
            elif program == "perf":
                calls = tools.known_to_perf(calls)
            self.known_calls[program, waits] = ",".join(calls)
        return self.known_calls[program, waits]

    def time(self, command: list[str], client: Optional[workloads.Client] = None) -> Sample:
        figures = self.directory / "figures"
        work = empty_directory(self.directory / "work")
        with open(self.directory / "errors", "w+b") as errors, subprocess.Popen(
                [self.stopwatch, str(figures), *command], cwd=work, stdin=subprocess.DEVNULL,
                stdout=subprocess.DEVNULL, stderr=errors, start_new_session=True) as process:
            try:
                served = client and client(process, command, work, self.timeout)
                status = process.wait(self.timeout)
            except BaseException:
                if process.poll() is None:
                    os.killpg(process.pid, signal.SIGKILL)
                raise
            errors.seek(0)
            messages = errors.read().decode(errors="replace")
        if status:
            raise OSError(messages.partition("\n")[0] or f"status {status}")
        wall, cpu, peak = figures.read_text().split()
        return Sample(served or float(wall), float(cpu), int(peak), messages)

    def words_of(self, tool: tools.Tool, out: Path, waits: bool) -> list[str]:
        words = tool.words.split()
        calls = self.calls_for(words[0], waits) if words else ""
        filled = [word.format(iotrace=self.iotrace, out=out, calls=calls,
                              choice=f"-etrace={calls}" if waits else "") for word in words]
        return [word for word in filled if word]

    def run(self, name: str, workload: workloads.Workload, command: list[str], result: Result) -> None:
        tool = tools.ALL[name]
        out = empty_directory(self.directory / "out")
        # gprofng does not search PATH.
        command = [shutil.which(command[0]) or command[0], *command[1:]]
        try:
            words = self.words_of(tool, out, waits=workload.client is not None)
            result.samples.append(self.time(words + command, workload.client))
            if len(result.samples) == 1:
                result.size = sum(path.stat().st_size for path in out.rglob("*") if path.is_file())
                result.count = tool.count(self.iotrace, out)
        except subprocess.TimeoutExpired:
            result.timed_out_at = self.timeout
        except (OSError, subprocess.CalledProcessError) as error:
            result.failure = str(error)

    def wants_more(self, name: str, result: Result) -> bool:
        spent = sum(sample.wall for sample in result.samples)
        return result.complete and not (tools.ALL[name].slow and spent >= self.budget)

    def why_not(self, name: str) -> Optional[str]:
        """Why the tool cannot run on this machine, if it cannot."""
        result = Result()
        self.run(name, workloads.ALL["start-up"], ["true"], result)
        return result.failure

    def compare(self, name: str, names: list[str], absent: dict[str, str],
                rounds: int) -> dict[str, Result]:
        workload = workloads.ALL[name]
        command = workload.prepare(empty_directory(self.directory / "inputs"))
        order = [tool for tool in names if tool not in absent]
        results = {tool: Result() for tool in order}

        self.time(command, workload.client)  # fills the page cache
        for _ in range(rounds * workload.weight):
            for tool in order:
                if self.wants_more(tool, results[tool]):
                    self.run(tool, workload, command, results[tool])
            order.append(order.pop(0))
        return results
