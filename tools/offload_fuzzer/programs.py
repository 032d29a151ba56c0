"""Builds and runs one file of regions."""

import json
import os
import re
import resource
import subprocess
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from .dice import Dice

CLANG = "clang-22"
VECTOR_LIBM = "-fveclib=libmvec -fno-math-errno"
CPU_SECONDS = 600
WALL_SECONDS = 3600
# How many of the harness's runs the interpreter gets: all but the large ones.
RUNS, INTERPRETER_RUNS = 8, 6
# In place of a device: the runtime chooses, and writes no report, as for most users.
AUTOMATIC = "automatic"

# What each run printed, by region and run.
Outputs = dict[tuple[int, int], str]


@dataclass
class Settings:
    """What varies from file to file."""

    # Flags for both compilers, and for Sluice alone.
    common: list[str]
    sluice: list[str]
    threads: int


def choose_settings(seed: int, first: int, processor: str, extra: list[str]) -> Settings:
    dice = Dice(f"{seed}/file {first}")
    common = [processor] * dice.chance(0.6) + ["-ffp-contract=off"] * dice.chance(0.2)
    common.append(dice.weighted({"-O0": 1.5, "-O1": 2, "-O2": 4, "-O3": 2, "-Og": 0.5}))
    for flags, probability in (("-g", 0.1), ("-fopenmp", 0.2), ("-fno-strict-aliasing", 0.1),
                               ("-flto -fuse-ld=lld", 0.05), ("-fPIC", 0.1),
                               ("-fno-builtin -DOWN_LIBM", 0.07), (VECTOR_LIBM, 0.07)):
        common += flags.split() * dice.chance(probability)
    choices = {"unroll": ["", "1", "2", "3", "4", "4", "7"],
               "tile": ["", "1", "4", "8", "8", "16", "8,4", "32,2"],
               "vector-length": ["", "", "", "", "1", "4"]}
    chosen = {name: dice.choice(values) for name, values in choices.items()}
    sluice = [f"--sluice-{name}={value}" for name, value in chosen.items() if value]
    # Of two flags that conflict, the last wins.
    for flag in extra:
        (sluice if flag.startswith("--sluice") else common).append(flag)
    return Settings(common, sluice, dice.choice([1, 2, 3, 3]))


def execute(command: list[str], environment: dict[str, str] | None = None
            ) -> subprocess.CompletedProcess[str]:
    def limit() -> None:
        resource.setrlimit(resource.RLIMIT_CPU, (CPU_SECONDS, CPU_SECONDS))
        resource.setrlimit(resource.RLIMIT_CORE, (0, 0))

    try:
        return subprocess.run(command, capture_output=True, text=True, errors="replace",
                              env={**os.environ, **(environment or {})}, preexec_fn=limit,
                              timeout=WALL_SECONDS, check=False)
    except subprocess.TimeoutExpired as error:
        return subprocess.CompletedProcess(command, 124, (error.stdout or b"").decode(), "it hung")


def last_words(result: subprocess.CompletedProcess[str]) -> str:
    """The line of a failed command's messages that is most likely to say why."""
    lines = result.stderr.strip().splitlines() or [""]
    cause = next((line for line in lines if re.search("error|Assertion|UNREACHABLE", line)),
                 lines[-1])
    return f"status {result.returncode} {cause}".strip()


def parse_outputs(text: str) -> Outputs:
    parts = re.split(r"^region (\d+) run (\d+):", text, flags=re.MULTILINE)
    return {(int(region), int(run)): output
            for region, run, output in zip(parts[1::3], parts[2::3], parts[3::3])}


@dataclass
class Outcome:
    # What went wrong, by region.
    failures: dict[int, str] = field(default_factory=dict)
    # The lines of SLUICE_REPORT.
    records: list[dict[str, Any]] = field(default_factory=list)


def folding(threads: int) -> str:
    """Grids this small would never run in a window by themselves."""
    return "always" if threads % 2 else "default"


def compare(program: Path, expected: Outputs, device: str, threads: int, scale: int) -> Outcome:
    """Runs every region, starting again after one that kills the program."""
    runs = INTERPRETER_RUNS if device == "interpreter" else RUNS
    report, outcome, first = program.with_suffix(".report"), Outcome(), 0
    environment = {"OMP_NUM_THREADS": str(threads), "OMP_WAIT_POLICY": "passive",
                   "SLUICE_FOLDING": folding(threads),
                   "SLUICE_DEVICE": "" if device == AUTOMATIC else device,
                   "SLUICE_REPORT": "" if device == AUTOMATIC else str(report)}
    while first <= max(expected)[0]:
        report.unlink(missing_ok=True)
        result = execute([str(program), str(runs), str(scale), str(first)], environment)
        outputs = parse_outputs(result.stdout)
        if report.exists():
            outcome.records += map(json.loads, report.read_text().splitlines())
        last = max(outputs, default=min(key for key in expected if key[0] >= first))
        if result.returncode:
            outputs.pop(last, None)
        for (region, run), output in expected.items():
            reached = (region, run) < last or not result.returncode
            if region >= first and run < runs and reached and outputs.get((region, run)) != output:
                sizes = output.splitlines()[0]
                outcome.failures.setdefault(region, f"wrong result on {device}, run {run}:{sizes}")
        if not result.returncode:
            break
        outcome.failures.setdefault(last[0],
                                    f"died on {device}, run {last[1]}: {last_words(result)}")
        first = last[0] + 1
    return outcome
