"""The figures as Markdown."""

import os
import platform
import statistics
from typing import Optional

from . import tools, workloads
from .measure import Result

Row = dict[str, Result]


def table(title: str, head: list[str], rows: list[list[str]], names: int = 1) -> str:
    rule = ["---"] * names + ["--:"] * (len(head) - names)
    lines = ["| " + " | ".join(cells) + " |" for cells in [head, rule, *rows]]
    return f"### {title}\n\n" + "\n".join(lines) + "\n"


def digits(value: float) -> str:
    return f"{value:,.{0 if abs(value) >= 100 else 1 if abs(value) >= 10 else 2}f}"


def factor(row: Row, above: str, below: str) -> Optional[float]:
    """One tool's time over another's. It is a lower bound if the first was cut off."""
    if above not in row or below not in row or row[above].failure or not row[below].complete:
        return None
    if not row[above].complete:
        return row[above].wall / row[below].wall
    # Round by round, since a shared machine's speed drifts.
    rounds = zip(row[above].samples, row[below].samples)
    return statistics.median(first.wall / second.wall for first, second in rounds)


def ratio(row: Row, above: str, below: str) -> str:
    value = factor(row, above, below)
    if value is None:
        return "failed" if above in row else "cannot run"
    return ("" if row[above].complete else "> ") + digits(value)


def summary(results: dict[str, Row], above: str, below: str) -> tuple[str, str]:
    """The geometric mean and the worst of the everyday jobs that could be measured."""
    jobs = [name for name in results if name in workloads.EVERYDAY]
    factors = {name: value for name in jobs if (value := factor(results[name], above, below))}
    if not factors:
        return "", ""
    bound = "" if all(results[name][above].complete for name in factors) else "> "
    share = "" if len(factors) == len(jobs) else f" (of {len(factors)})"
    worst = max(factors, key=factors.__getitem__)
    return (bound + digits(statistics.geometric_mean(factors.values())) + share,
            f"{ratio(results[worst], above, below)} ({worst})")


def overhead(results: dict[str, Row], names: list[str]) -> str:
    pairs = {name: (name, tools.UNTRACED) for name in names if name != tools.UNTRACED}
    if {"iotrace", "iotrace-k"} <= set(names):
        pairs["-k over none"] = ("iotrace-k", "iotrace")
    rows = [[job, digits(row[tools.UNTRACED].wall * 1e3) if row[tools.UNTRACED].complete else "",
             *(ratio(row, *pair) for pair in pairs.values())] for job, row in results.items()]
    if results.keys() & workloads.EVERYDAY:
        summaries = [summary(results, *pair) for pair in pairs.values()]
        rows.append(["**geometric mean**", "", *(mean for mean, _ in summaries)])
        rows.append(["**worst**", "", *(worst for _, worst in summaries)])
    return table("Time, as a multiple of the untraced time", ["job", "untraced ms", *pairs], rows)


def costs(results: dict[str, Row]) -> str:
    rows = []
    for job, row in results.items():
        result = row["iotrace"]
        if not result.complete or not (calls := result.count.calls):
            continue
        cpu = statistics.median(sample.tracer_cpu() or 0 for sample in result.samples)
        rows.append([job, f"{calls:,}", optional(result.samples[0].stops()), digits(cpu * 1e6 / calls),
                     digits(result.size / calls), spread(result)])
    return table("What iotrace did", ["job", "calls", "stops", "tracer's CPU µs a call",
                                      "trace bytes a call", "spread of the time"], rows)


def spread(result: Result) -> str:
    """Half the range of the times, as a share of their median."""
    walls = [sample.wall for sample in result.samples]
    return "" if len(walls) < 2 else f"±{(max(walls) - min(walls)) / 2 / result.wall:.0%}"


def optional(number: Optional[int]) -> str:
    return "" if number is None else f"{number:,}"


def details(row: Row, tool: str) -> list[str]:
    result = row[tool]
    if not result.complete:
        return ["failed" if result.failure else f"> {digits(result.wall * 1e3)}"] + [""] * 8

    untraced = row[tools.UNTRACED]
    added = result.wall - untraced.wall if tool != tools.UNTRACED and untraced.complete else None
    calls = result.count.calls
    return [
        digits(result.wall * 1e3),
        spread(result),
        "" if added is None else digits(added * 1e3),
        "" if added is None or not calls else digits(added * 1e6 / calls),
        digits(statistics.median(sample.cpu for sample in result.samples) * 1e3),
        digits(max(sample.peak for sample in result.samples) / 2**20),
        digits(result.size / 2**10) if result.size else "",
        optional(calls),
        optional(result.count.lost),
    ]


def disagreement(workload: str, row: Row) -> Optional[str]:
    counts = {tool: result.count.calls for tool, result in row.items()
              if tools.ALL[tool].exact and result.count.calls is not None}
    if not workloads.ALL[workload].deterministic or len(set(counts.values())) < 2:
        return None
    return ", ".join(f"{tool} {calls}" for tool, calls in counts.items())


def problems(results: dict[str, Row], absent: dict[str, str]) -> list[str]:
    """What is wrong with iotrace, as opposed to what is missing on this machine."""
    found = [f"{name} cannot run: {why}" for name, why in absent.items() if name.startswith("iotrace")]
    for workload, row in results.items():
        if counts := disagreement(workload, row):
            found.append(f"{workload}: the counts of calls differ: {counts}")
        found += [f"{workload}: {tool} failed: {result.failure}" for tool, result in row.items()
                  if result.failure and tool.startswith("iotrace")]
    return found


def notes(results: dict[str, Row], absent: dict[str, str]) -> str:
    lines = [f"- {name} cannot run here: {why}" for name, why in absent.items()]
    for workload, row in results.items():
        about = workloads.ALL[workload]
        counted = sum(tools.ALL[tool].exact and result.count.calls is not None
                      for tool, result in row.items())
        if counts := disagreement(workload, row):
            verdict = f" **The counts of calls differ**: {counts}."
        elif not about.deterministic:
            verdict = " Its count of calls varies."
        else:
            verdict = " iotrace's and strace's counts of calls agree." if counted > 1 and any(
                tool.startswith("strace") and row[tool].complete for tool in row) else ""
        lines.append(f"- {workload}: {about.about}.{verdict}")
        lines += [f"  {tool} failed: {result.failure}" for tool, result in row.items() if result.failure]
    return "\n".join(lines)


def render(results: dict[str, Row], names: list[str], absent: dict[str, str], rounds: int,
           every_figure: bool) -> str:
    parts = [
        f"Linux {platform.release()}, {platform.machine()}, {len(os.sched_getaffinity(0))} cores, "
        f"{'root' if os.geteuid() == 0 else 'no root'}. Medians of {rounds} interleaved rounds, "
        "or fewer for the slow tools.\n",
        overhead(results, names),
    ]
    if "iotrace" in names and "iotrace" not in absent:
        parts.append(costs(results))
    if every_figure:
        parts.append(table(
            "Every figure",
            ["job", "tool", "ms", "spread", "ms added", "µs added a call", "CPU ms", "peak MiB",
             "trace KiB", "calls", "lost"],
            [[job, tool, *details(row, tool)] for job, row in results.items() for tool in row], names=2))
    return "\n".join([*parts, notes(results, absent)])
