"""Runs one tool on one workload, and gathers the figures."""

import os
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
    def __init__(self, directory: Path, iotrace: Path, timeout: float) -> None:
        self.directory = directory
        self.iotrace = iotrace
        self.timeout = timeout
        self.stopwatch = workloads.compile_program("stopwatch", directory)
        self.calls = tools.default_calls(iotrace)
        self.known_calls: dict[str, str] = {}

    def calls_for(self, program: str) -> str:
        """iotrace's calls, but for those that are newer than the peer."""
        if program not in self.known_calls:
            calls = self.calls
            if program == "strace":
                calls = [f"?{call}" for call in calls]
            elif program == "perf":
                calls = tools.known_to_perf(calls)
            self.known_calls[program] = ",".join(calls)
        return self.known_calls[program]

    def time(self, command: list[str]) -> Sample:
        figures = self.directory / "figures"
        with open(self.directory / "errors", "w+b") as errors, subprocess.Popen(
                [self.stopwatch, str(figures), *command],
                cwd=empty_directory(self.directory / "work"), stdin=subprocess.DEVNULL,
                stdout=subprocess.DEVNULL, stderr=errors, start_new_session=True) as process:
            try:
                status = process.wait(self.timeout)
            except BaseException:
                os.killpg(process.pid, signal.SIGKILL)
                raise
            if status:
                errors.seek(0)
                first_line = errors.readline().decode(errors="replace").strip()
                raise OSError(first_line or f"status {status}")
        wall, cpu, peak = figures.read_text().split()
        return Sample(float(wall), float(cpu), int(peak))

    def run(self, name: str, command: list[str], result: Result) -> None:
        tool = tools.ALL[name]
        out = empty_directory(self.directory / "out")
        words = tool.words.split()
        # gprofng does not search PATH.
        command = [shutil.which(command[0]) or command[0], *command[1:]]
        try:
            words = [word.format(iotrace=self.iotrace, out=out, calls=self.calls_for(words[0]))
                     for word in words]
            result.samples.append(self.time(words + command))
            if len(result.samples) == 1:
                result.size = sum(path.stat().st_size for path in out.rglob("*") if path.is_file())
                result.count = tool.count(self.iotrace, out)
        except subprocess.TimeoutExpired:
            result.timed_out_at = self.timeout
        except (OSError, subprocess.CalledProcessError) as error:
            result.failure = str(error)

    def why_not(self, name: str) -> Optional[str]:
        """Why the tool cannot run on this machine, if it cannot."""
        result = Result()
        self.run(name, ["true"], result)
        return result.failure

    def compare(self, name: str, names: list[str], absent: dict[str, str],
                rounds: int) -> dict[str, Result]:
        workload = workloads.ALL[name]
        command = workload.prepare(empty_directory(self.directory / "inputs"))
        order = [tool for tool in names if tool not in absent]
        results = {tool: Result() for tool in order}

        self.time(command)  # fills the page cache
        for _ in range(rounds * workload.weight):
            for tool in order:
                if results[tool].complete:
                    self.run(tool, command, results[tool])
            order.append(order.pop(0))
        return results
