"""Tests files of regions with MPI, on ranks of this machine."""

import json
import re
import shlex
from dataclasses import dataclass, field
from pathlib import Path

from .campaign import SetupError, Tally
from .dice import Dice
from .programs import CLANG, Outcome, Settings, execute, last_words, parse_outputs
from .ranks import RankedRegion, ranked_file

LAUNCH = Path(__file__).resolve().parents[1] / "launch-ranks"
LIBRARIES = ["openmpi", "mpich"]


@dataclass
class Jobs:
    driver: Path
    scratch: Path
    failures: Path
    device: str
    library: str
    most_ranks: int
    tally: Tally = field(default_factory=Tally)

    def _build(self, compiler: str, flags: list[str], name: str) -> tuple[str, str]:
        """Returns why the compiler failed, if it did, and all of its messages."""
        result = execute([f"mpicc.{self.library}", *flags, str(self.scratch / "regions.c"), "-o",
                          str(self.scratch / name)], {"OMPI_CC": compiler, "MPICH_CC": compiler})
        return last_words(result) if result.returncode else "", result.stderr

    def _compare(self, ranks: int, threads: int) -> Outcome:
        report = self.scratch / "report"
        report.write_text("")
        plain, ours = (
            execute([str(LAUNCH), self.library, str(ranks), str(self.scratch / name)],
                    {"OMP_NUM_THREADS": str(threads), "OMP_WAIT_POLICY": "passive",
                     "SLUICE_DEVICE": self.device, "SLUICE_REPORT": str(report)})
            for name in ("plain", "sluice"))
        if plain.returncode:
            raise SetupError(f"a job of {ranks} fails under plain clang: {last_words(plain)}")
        outcome = Outcome({}, list(map(json.loads, report.read_text().splitlines())))
        printed = parse_outputs(ours.stdout)
        for (region, run), text in parse_outputs(plain.stdout).items():
            if (region, run) not in printed:
                outcome.failures.setdefault(region, f"died on {ranks} ranks: {last_words(ours)}")
                break
            if printed[region, run] != text:
                outcome.failures.setdefault(region, f"wrong result on {ranks} ranks, run {run}")
        return outcome

    def test(self, regions: list[RankedRegion], settings: Settings) -> None:
        dice = Dice(f"{settings} {regions[0].number}")
        # Small grids get cones only if the depth or the tile is given.
        flags = [*settings.common, "--sluice-unroll=4", *settings.sluice,
                 "-fverify-intermediate-code", f"--sluice-targets={self.device}"]
        self.tally.regions += len(regions)
        (self.scratch / "regions.c").write_text(ranked_file(regions))
        if error := self._build(CLANG, settings.common, "plain")[0]:
            raise SetupError(f"regions from {regions[0].number} fail under plain clang: {error}")
        error, messages = self._build(str(self.driver), flags, "sluice")
        self.tally.refusals.update(re.findall(r"warning: .* \[(\w+)\];", messages))
        failures = {region.number: "does not compile: " + error for region in regions if error}
        counts = range(1, self.most_ranks + 1)
        for ranks in [] if error else dice.sample(counts, min(2, len(counts))):
            outcome = self._compare(ranks, settings.threads)
            failures |= outcome.failures
            self.tally.add(outcome, self.device, {r.number + 1: r.number for r in regions})
        for region in regions:
            if failure := failures.get(region.number):
                self.tally.failed.add(region.number)
                self.failures.mkdir(parents=True, exist_ok=True)
                path = self.failures / f"region{region.number}.c"
                path.write_text(f"/* {failure}\n   sluice-cc {shlex.join(flags)} */\n"
                                + ranked_file([region]))
                print(f"{path}: {failure}", flush=True)
