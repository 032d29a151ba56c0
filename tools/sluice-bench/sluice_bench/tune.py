"""Finds the fastest vector length, depth and tile for a user's program, one after the other."""

from collections.abc import Iterator
from dataclasses import dataclass

from .process import Failure, Outcome, run, show_progress

PLACEHOLDER = "{flags}"
# A smaller gain is taken for noise.
LEAST_GAIN = 1.03

Setting = dict[str, str]


def flags_of(setting: Setting) -> str:
    return " ".join(f"--sluice-{name}={value}" for name, value in setting.items())


def candidates(option: str, best: Setting) -> Iterator[Setting]:
    if option == "rows":
        columns = best.get("tile", "4096")
        yield from ({**best, "tile": f"{columns},{rows}"} for rows in (8, 16, 32, 64))
        return
    values = {"unroll": (2, 4, 8, 16, 32, 64), "tile": (256, 512, 1024, 2048, 4096),
              "vector-length": (4, 8, 16, 32)}[option]
    yield from ({**best, option: str(value)} for value in values)


@dataclass
class Tuner:
    build_command: str
    run_command: str
    runs: int

    def build(self, setting: Setting) -> None:
        run(["sh", "-c", self.build_command.replace(PLACEHOLDER, flags_of(setting))])

    def trial(self, setting: Setting, runs: int) -> tuple[float, list[Outcome]]:
        """The least time that a run spends in its regions."""
        self.build(setting)
        outcomes = [run(["sh", "-c", self.run_command]) for _ in range(runs)]
        if not all(outcome.regions for outcome in outcomes):
            raise Failure("the program ran no region; build it with sluice-cc, and put "
                          "'#pragma spd region' on its time loop")
        seconds = min(sum(float(region["seconds"]) for region in outcome.regions)
                      for outcome in outcomes)
        show_progress(f"{seconds:10.4f} s  {flags_of(setting) or 'the defaults'}")
        return seconds, outcomes

    def tune(self) -> str:
        if PLACEHOLDER not in self.build_command:
            raise Failure(f"the build command needs {PLACEHOLDER} where the flags go, "
                          f"as in 'sluice-cc -O3 {PLACEHOLDER} heat.c -o heat'")
        best: Setting = {}
        default, first = self.trial(best, max(self.runs, 2))
        # Output that varies by itself, such as a time, cannot be compared.
        outputs = {outcome.stdout for outcome in first}
        fastest = default
        for option in ("unroll", "tile", "rows", "vector-length"):
            for setting in candidates(option, best):
                seconds, outcomes = self.trial(setting, self.runs)
                if len(outputs) == 1 and any(o.stdout not in outputs for o in outcomes):
                    show_progress("            left out: the program's output changed")
                elif seconds * LEAST_GAIN < fastest:
                    best, fastest = setting, seconds
        self.build(best)
        if not best:
            return "Keep the defaults: nothing else was faster."
        return f"Keep these flags, for {default / fastest:.2f} times the speed:\n{flags_of(best)}"
