"""Tests files of regions, and narrows a failure down to one small region."""

import re
import shlex
from collections import Counter
from dataclasses import dataclass, field
from pathlib import Path

from .programs import (AUTOMATIC, CLANG, RUNS, Outcome, Outputs, Settings, compare, execute,
                       folding, last_words, parse_outputs)
from .regions import HARNESS, Region, source_file, standalone_file


class SetupError(Exception):
    """The generator or the machine is at fault, and not Sluice."""


@dataclass
class Tally:
    regions: int = 0
    failed: set[int] = field(default_factory=set)
    # Regions that launched on the device; that also fell back; that cascaded, by any means;
    # that ran their fused code; that ran in a window.
    offloaded: set[int] = field(default_factory=set)
    fell_back: set[int] = field(default_factory=set)
    cascaded: set[int] = field(default_factory=set)
    fused: set[int] = field(default_factory=set)
    folded: set[int] = field(default_factory=set)
    refusals: Counter[str] = field(default_factory=Counter)

    def add(self, outcome: Outcome, device: str, owners: dict[int, int]) -> None:
        for record in outcome.records:
            number = owners[int(record["region"].rpartition(":")[2])]
            if record["fallbacks"]:
                self.fell_back.add(number)
            if record["device"] == device and record["launches"]:
                self.offloaded.add(number)
                if record["unroll"] > 1:
                    self.cascaded.add(number)
                if record.get("fused_steps"):
                    self.fused.add(number)
                if record.get("folded_launches"):
                    self.folded.add(number)

    def __str__(self) -> str:
        refusals = ", ".join(f"{name} {count}" for name, count in self.refusals.most_common())
        return (f"refusals: {refusals}\n" * bool(refusals)
                + f"{self.regions} regions: {len(self.offloaded)} offloaded "
                f"({len(self.offloaded - self.fell_back)} with no fallback), "
                f"{len(self.cascaded)} cascaded, {len(self.fused)} fused, "
                f"{len(self.folded)} folded, {len(self.failed)} failed")


@dataclass
class Campaign:
    driver: Path
    scratch: Path
    failures: Path
    # The device under test comes first.
    devices: list[str]
    scale: int
    # How many more failures are worth the time that it takes to shrink them.
    shrinks_left: int
    tally: Tally = field(default_factory=Tally)

    def _runs_on(self) -> list[str]:
        return self.devices + [AUTOMATIC] * (self.devices[0] == "cpu")

    def _sluice_flags(self, settings: Settings) -> list[str]:
        return [*settings.common, *settings.sluice,
                "-fverify-intermediate-code", "--sluice-targets=" + ",".join(self.devices)]

    def _compile(self, compiler: str, flags: list[str], regions: list[Region],
                 program: Path) -> tuple[str, str]:
        """Returns why the compiler failed, if it did, and all of its messages."""
        macros = [flag for flag in flags if flag.startswith("-D")]
        harness, source = self.scratch / f"harness{''.join(macros)}.o", self.scratch / "regions.c"
        if not harness.exists():
            execute([CLANG, "-O1", *macros, "-c", str(HARNESS), "-o", str(harness)])
        source.write_text(source_file(regions)[0])
        result = execute([compiler, *flags, "-fno-caret-diagnostics", "-fno-crash-diagnostics",
                          str(source), str(harness), "-lm", "-o", str(program)],
                         {"LLVM_DISABLE_SYMBOLIZATION": "1"})
        return last_words(result) if result.returncode else "", result.stderr

    def check_driver(self, settings: Settings) -> None:
        """A bad flag or device must not pass for a failure of every region."""
        error, _ = self._compile(str(self.driver), self._sluice_flags(settings), [],
                                 self.scratch / "empty")
        if error:
            raise SetupError(f"{self.driver} cannot build an empty file: {error}")

    def build_plain(self, regions: list[Region], settings: Settings) -> Path:
        program = self.scratch / "plain"
        if error := self._compile(CLANG, settings.common, regions, program)[0]:
            raise SetupError(f"regions from {regions[0].number} fail under plain clang: {error}")
        return program

    def reference(self, regions: list[Region], settings: Settings) -> str:
        """What the regions print under plain clang."""
        result = execute([str(self.build_plain(regions, settings)), str(RUNS), str(self.scale)],
                         {"OMP_WAIT_POLICY": "passive"})
        if result.returncode:
            raise SetupError(f"regions from {regions[0].number} fail under plain clang: "
                             f"{last_words(result)} in "
                             f"{max(parse_outputs(result.stdout), default='')}")
        return result.stdout

    def build(self, regions: list[Region], settings: Settings, program: Path) -> list[Region]:
        """Builds with Sluice. Returns the regions that are in the program: all that compile."""
        flags = self._sluice_flags(settings)
        self.tally.regions += len(regions)
        while regions:
            error, messages = self._compile(str(self.driver), flags, regions, program)
            if not error:
                self.tally.refusals.update(re.findall(r"warning: .* \[(\w+)\];", messages))
                break
            suspects = regions
            while len(suspects) > 1:
                half = suspects[:len(suspects) // 2]
                fails = self._compile(str(self.driver), flags, half, program)[0]
                suspects = half if fails else suspects[len(half):]
            self.report(suspects[0], settings, "does not compile: " + error)
            regions = [region for region in regions if region is not suspects[0]]
        return regions

    def run(self, regions: list[Region], settings: Settings, program: Path,
            expected: Outputs) -> dict[int, str]:
        failures: dict[int, str] = {}
        for device in self._runs_on():
            outcome = compare(program, expected, device, settings.threads, self.scale)
            failures = outcome.failures | failures
            if device == self.devices[0]:
                self.tally.add(outcome, device, source_file(regions)[1])
        return failures

    def test(self, regions: list[Region], settings: Settings) -> None:
        expected = parse_outputs(self.reference(regions, settings))
        program = self.scratch / "sluice"
        regions = self.build(regions, settings, program)
        by_number = {region.number: region for region in regions}
        expected = {key: text for key, text in expected.items() if key[0] in by_number}
        if regions:
            for number, failure in self.run(regions, settings, program, expected).items():
                self.report(by_number[number], settings, failure)

    def _failure_alone(self, region: Region, settings: Settings) -> str:
        program = self.scratch / "alone"
        error, _ = self._compile(str(self.driver), self._sluice_flags(settings), [region], program)
        if error:
            return "does not compile: " + error
        expected = parse_outputs(self.reference([region], settings))
        for device in self._runs_on():
            outcome = compare(program, expected, device, settings.threads, self.scale)
            if outcome.failures:
                return outcome.failures[region.number]
        return ""

    def _shrink(self, region: Region, settings: Settings, failure: str) -> tuple[Region, str]:
        """Drops steps while the region fails."""
        alone = self._failure_alone(region, settings)
        if not alone:
            return region, failure + " (but not alone)"
        for index in reversed(range(len(region.steps))):
            if len(region.steps) > 1 and (
                    still := self._failure_alone(region.without(index), settings)):
                region, alone = region.without(index), still
        return region, alone

    def report(self, region: Region, settings: Settings, failure: str) -> None:
        self.tally.failed.add(region.number)
        if self.shrinks_left > 0:
            self.shrinks_left -= 1
            region, failure = self._shrink(region, settings, failure)
        self.failures.mkdir(parents=True, exist_ok=True)
        path = self.failures / f"region{region.number}.c"
        plain = shlex.join([CLANG, *settings.common])
        device = next((name for name in self.devices if f" on {name}" in failure),
                      "" if AUTOMATIC in failure else self.devices[0])
        path.write_text(standalone_file(region, "\n   ".join([
            failure,
            f"{plain} {path.name} -lm -o plain && ./plain {RUNS} {self.scale} > expected",
            f"sluice-cc {shlex.join(self._sluice_flags(settings))} {path.name} -lm -o ours",
            f"SLUICE_DEVICE={device} OMP_NUM_THREADS={settings.threads} "
            f"SLUICE_FOLDING={folding(settings.threads)} "
            f"./ours {RUNS} {self.scale} | diff - expected"])))
        print(f"{path}: {failure}", flush=True)
