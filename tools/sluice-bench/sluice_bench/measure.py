"""Runs the cases side by side."""

import platform
import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

from .process import Failure, Outcome, show_progress
from .rivals import OURS, Builder
from .suite import TYPES, Case


@dataclass
class Machine:
    processor: str
    threads: int
    bytes_per_second: float
    float_operations_per_second: float


@dataclass
class Result:
    # The best of the runs: in GCell/s for a stencil, and in runs a second otherwise.
    rate: float = 0
    same_bits: bool = True
    # The rate, over what the arithmetic units allow, and what memory allows plain loops.
    share_of_arithmetic: float | None = None
    share_of_memory: float | None = None


@dataclass
class Row:
    case: Case
    results: dict[str, Result] = field(default_factory=dict)

    def speedup(self, rival: str) -> float:
        return self.results[rival].rate / self.results["clang"].rate


def measure_machine(builder: Builder, threads: int, before: Machine | None = None) -> Machine:
    """Keeps the limits of an earlier measurement, if the machine was less busy then."""
    program = builder.build([builder.clang, "-O3", "-march=native", *builder.openmp,
                             builder.sources / "limits.c"])
    bandwidth, arithmetic = map(float, builder.start([program], threads).stdout.split())
    if before:
        bandwidth = max(bandwidth, before.bytes_per_second)
        arithmetic = max(arithmetic, before.float_operations_per_second)
    name = re.search(r"model name\s*: (.*)", Path("/proc/cpuinfo").read_text())
    return Machine(name[1] if name else platform.machine(), threads, bandwidth, arithmetic)


def rate_of(case: Case, outcome: Outcome) -> float:
    if not case.stencil:
        return 1 / outcome.seconds
    found = re.search(r"([\d.]+) GCell/s", outcome.stderr)
    if not found:
        raise Failure(f"{case.label} printed no rate")
    return float(found[1])


def measure(builder: Builder, threads: int, case: Case, rivals: Sequence[str], runs: int) -> Row:
    """The rivals take turns, so that a busy moment of the machine hits them alike."""
    row, commands = Row(case), {}
    for rival in rivals:
        recipe = builder.recipe(rival, case, threads)
        if not recipe:
            continue
        try:
            commands[rival] = (builder.build(recipe.command), recipe.environment)
        except Failure as failure:
            if rival in ["clang", *OURS]:
                raise
            show_progress(f"skipping {rival}: {str(failure).splitlines()[-1]}")
    reference: list[str] = []
    starter = builder.mpiexec if case.kind == "mpi" else []
    for _ in range(runs * case.repeats):
        for rival, (program, environment) in commands.items():
            outcome = builder.start([*starter, program, *case.arguments], threads, environment)
            hashes = outcome.stdout.split()
            reference = reference or hashes
            result = row.results.setdefault(rival, Result())
            result.rate = max(result.rate, rate_of(case, outcome))
            # Halide has only the first of the two arrays.
            result.same_bits &= hashes == (reference[:1] if rival == "halide" else reference)
    return row


def add_shares(row: Row, machine: Machine) -> None:
    case = row.case
    for rival, result in row.results.items():
        if case.stencil and case.kind not in ("applications", "mpi") and rival != "cuda":
            bytes_a_second = 1e9 * result.rate * case.updated_share * TYPES[case.element]
            result.share_of_memory = bytes_a_second * case.stencil.moved / machine.bytes_per_second
            result.share_of_arithmetic = (bytes_a_second / TYPES["float"] * case.stencil.operations
                                          / machine.float_operations_per_second)
