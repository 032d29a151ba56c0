"""Times regions on large grids, under Sluice and under plain clang."""

import statistics
from dataclasses import dataclass, field
from pathlib import Path

from .campaign import Campaign
from .programs import Settings, execute, last_words
from .regions import Region


def _run(program: Path, region: Region, steps: int) -> tuple[float | None, str]:
    """The processor's seconds, or None if the run died; and what it printed."""
    result = execute([str(program), "time", str(region.number), str(steps)],
                     {"OMP_NUM_THREADS": "1"})
    if result.returncode:
        return None, last_words(result)
    return float(result.stderr.split()[-1]), result.stdout


@dataclass
class Timing:
    campaign: Campaign
    steps: int
    runs: int
    # Clang's time over Sluice's, by region.
    speeds: dict[int, float] = field(default_factory=dict)

    def _time(self, region: Region, settings: Settings, plain: Path, ours: Path) -> None:
        pairs: list[tuple[float, float]] = []
        for _ in range(self.runs):
            theirs, expected = _run(plain, region, self.steps)
            if theirs is None:
                print(f"region {region.number} is left out, for plain clang: {expected}")
                return
            seconds, printed = _run(ours, region, self.steps)
            if seconds is None or printed != expected:
                self.campaign.report(region, settings, "wrong result on a large grid"
                                     if seconds else f"died on a large grid: {printed}")
                return
            pairs.append((theirs, seconds))
        theirs, seconds = min(pair[0] for pair in pairs), min(pair[1] for pair in pairs)
        self.speeds[region.number] = theirs / seconds
        print(f"region {region.number}: {theirs:.3f} s with clang, {seconds:.3f} s with Sluice, "
              f"{theirs / seconds:.2f}", flush=True)

    def test(self, regions: list[Region], settings: Settings) -> None:
        # The size of a static array is fixed, and small.
        if regions := [region for region in regions if region.grid.style != "static"]:
            plain = self.campaign.build_plain(regions, settings)
            ours = plain.with_name("sluice")
            for region in self.campaign.build(regions, settings, ours):
                self._time(region, settings, plain, ours)

    def __str__(self) -> str:
        if not self.speeds:
            return "no region was timed"
        slowest = min(self.speeds, key=self.speeds.__getitem__)
        return (f"{len(self.speeds)} regions timed: geometric mean "
                f"{statistics.geometric_mean(self.speeds.values()):.2f}, least "
                f"{self.speeds[slowest]:.2f} (region {slowest}), "
                f"{len(self.campaign.tally.failed)} failed")
