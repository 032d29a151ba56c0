"""Finds the fastest vector length, depth and tile for a user's program, one after the other."""

import json
import tempfile
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import zip_longest
from pathlib import Path

from .process import Failure, run, show_progress

PLACEHOLDER = "{flags}"
# A smaller gain is taken for noise.
LEAST_GAIN = 1.03
REMATCHES = 3

Setting = dict[str, str]


def flags_of(setting: Setting) -> str:
    return " ".join(f"--sluice-{name}={value}" for name, value in setting.items())


def candidates(option: str, best: Setting) -> Iterator[Setting]:
    if option == "rows":
        columns = best.get("tile", "4096")
        yield from ({**best, "tile": f"{columns},{rows}"} for rows in (8, 16, 32, 64))
        return
    values = {"unroll": (1, 2, 4, 8, 16, 32, 64), "tile": (256, 512, 1024, 2048, 4096),
              "vector-length": (4, 8, 16, 32)}[option]
    yield from ({**best, option: str(value)} for value in values)


def first_change(old: str, new: str) -> str:
    lines = zip_longest(old.splitlines(keepends=True), new.splitlines(keepends=True), fillvalue="")
    before, after = next(pair for pair in lines if pair[0] != pair[1])
    return f"{after.rstrip()!r} in place of {before.rstrip()!r}"


@dataclass
class Tuner:
    build_command: str
    run_command: str
    runs: int

    def build(self, setting: Setting) -> None:
        run(["sh", "-c", self.build_command.replace(PLACEHOLDER, flags_of(setting))])

    def run_once(self) -> tuple[float, str]:
        """The time that the program spends in its regions, and its output."""
        with tempfile.TemporaryDirectory() as folder:
            report = Path(folder) / "report.json"
            output = run(["sh", "-c", self.run_command], {"SLUICE_REPORT": str(report)}).stdout
            regions = report.read_text().splitlines() if report.exists() else []
        if not regions:
            raise Failure("the program ran no region; build it with sluice-cc, and put "
                          "'#pragma spd region' on its time loop")
        return sum(float(json.loads(region)["seconds"]) for region in regions), output

    def trial(self, setting: Setting, runs: int) -> tuple[float, set[str]]:
        self.build(setting)
        times, outputs = zip(*(self.run_once() for _ in range(runs)))
        show_progress(f"{min(times):10.4f} s  {flags_of(setting) or 'the defaults'}")
        return min(times), set(outputs)

    def rematch(self, best: Setting) -> tuple[float, float]:
        """The best of many trials is partly luck, so it meets the defaults again, in turns."""
        rounds = [(self.trial({}, self.runs)[0], self.trial(best, self.runs)[0])
                  for _ in range(REMATCHES)]
        return min(default for default, _ in rounds), min(tuned for _, tuned in rounds)

    def tune(self) -> str:
        if PLACEHOLDER not in self.build_command:
            raise Failure(f"the build command needs {PLACEHOLDER} where the flags go, "
                          f"as in 'sluice-cc -O3 {PLACEHOLDER} heat.c -o heat'")
        best: Setting = {}
        default, expected = self.trial(best, max(self.runs, 2))
        fastest = default
        doubts: list[tuple[float, str]] = []
        for option in ("unroll", "tile", "rows", "vector-length"):
            for setting in candidates(option, best):
                try:
                    seconds, outputs = self.trial(setting, self.runs)
                except Failure as failure:
                    show_progress(f"            left out: {flags_of(setting)}: {failure}")
                    continue
                # Output that varies by itself, such as a time, cannot be compared.
                if len(expected) == 1 and outputs != expected:
                    show_progress("            left out: the program's output changed")
                    doubts.append((seconds, f"{flags_of(setting)} was faster still, but printed "
                                   f"{first_change(min(expected), min(outputs - expected))}."))
                elif seconds * LEAST_GAIN < fastest:
                    best, fastest = setting, seconds
        seconds, doubt = min(doubts, default=(fastest, ""))
        return self.verdict(best) + f"\n{doubt}" * (seconds * LEAST_GAIN < fastest)

    def verdict(self, best: Setting) -> str:
        """Leaves the program built with the flags that it names."""
        default, tuned = self.rematch(best) if best else (1, 1)
        if default <= tuned * LEAST_GAIN:
            self.build({})
            return "Keep the defaults: nothing else was faster with the same output."
        return f"Keep these flags, for {default / tuned:.2f} times the speed:\n{flags_of(best)}"
