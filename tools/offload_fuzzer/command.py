"""The command line of tools/fuzz-offload."""

import argparse
import json
import os
import platform
import shutil
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

from .campaign import Campaign, SetupError, Tally
from .elements import ELEMENTS
from .jobs import LIBRARIES, Jobs
from .programs import CLANG, Settings, choose_settings, execute, parse_outputs
from .ranks import RankedRegion, ranked_file
from .regions import Region, generate, standalone_file
from .timing import Timing

ROOT = Path(__file__).resolve().parents[2]
# The options that decide what is generated. An exported folder records them.
RECORDED = ["seed", "first", "count", "per_file", "types", "device", "flags", "scale",
            "interpreter", "portable", "plain", "shapes"]


def positive(text: str) -> int:
    if not text.isdigit() or int(text) < 1:
        raise argparse.ArgumentTypeError(f"'{text}' is not a number from 1 up")
    return int(text)


def common_parser(description: str, per_file: int) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        description=description, formatter_class=argparse.ArgumentDefaultsHelpFormatter)
    add = parser.add_argument
    add("--device", default="cpu", help="the device to test")
    add("--seed", type=int, default=1, help="with a region's number, decides the region")
    add("--count", type=positive, default=100, help="how many regions")
    add("--first", type=int, default=0, help="the number of the first region")
    add("--per-file", type=positive, default=per_file,
        help="regions in a file; flags vary by file")
    add("--flags", default="", help="more flags, which win over the random ones: --flags='-O2'")
    add("--build", type=Path, default=ROOT / "build", help="the build or installation to test")
    add("--failures", type=Path, default=Path("fuzz-failures"), help="gets each failing region")
    add("--min-offloaded", type=int, default=0, metavar="N", help="fail if fewer are offloaded")
    return parser


def parse_options() -> argparse.Namespace:
    parser = common_parser(
        "Compares random regions under Sluice with plain clang and the interpreter.", per_file=20)
    add = parser.add_argument
    add("--types", nargs="+", choices=[element.name for element in ELEMENTS], metavar="TYPE",
        help="only these element types, such as float or int32_t")
    add("--plain", action="store_true", help="only steps of one update, which fused code can take")
    add("--shapes", action="store_true", help="only nests that are no single box of loops")
    add("--mpi", nargs="?", const=LIBRARIES[0], choices=LIBRARIES,
        help="regions that are split over ranks on this machine")
    add("--ranks", type=positive, default=8, help="the most ranks under --mpi")
    add("--scale", type=positive, default=1, help="multiplies the extents of the largest grids")
    add("--interpreter", action=argparse.BooleanOptionalAction, default=True,
        help="also run each region in the interpreter")
    add("--shrink", type=int, default=5, metavar="N", help="shrink the first N failures")
    add("--min-cascaded", type=int, default=0, metavar="N", help="fail if fewer cascade")
    add("--min-fused", type=int, default=0, metavar="N", help="fail if fewer run fused code")
    add("--runs", type=positive, default=3, help="under --time, the best of how many runs counts")
    mode = parser.add_mutually_exclusive_group().add_argument
    mode("--export", type=Path, metavar="DIR", help="only build, for --replay on another machine")
    mode("--replay", type=Path, metavar="DIR", help="run what --export wrote; needs no compiler")
    mode("--time", type=positive, metavar="STEPS", help="time large grids against clang -O3")
    mode("--print", type=int, metavar="N", help="only print region N as a C program")
    options = parser.parse_args()
    if options.mpi and (options.export or options.replay or options.time):
        parser.error("--mpi cannot be exported, replayed or timed")
    options.portable = bool(options.export)
    if options.replay:
        vars(options).update(json.loads((options.replay / "options.json").read_text()))
    return options


def make_region(options: argparse.Namespace, number: int) -> Region:
    elements = {element: weight for element, weight in ELEMENTS.items()
                if not options.types or element.name in options.types}
    return generate(options.seed, number, elements, options.plain, options.shapes)


def numbered_files(options: argparse.Namespace) -> Iterator[tuple[range, Settings]]:
    processor = "-march=native"
    if options.portable:
        processor = "-march=x86-64-v3" if platform.machine() == "x86_64" else "-mcpu=generic"
    end = options.first + options.count
    for first in range(options.first, end, options.per_file):
        yield (range(first, min(first + options.per_file, end)),
               choose_settings(options.seed, first, processor, options.flags.split()))


def files(options: argparse.Namespace) -> Iterator[tuple[list[Region], Settings]]:
    for numbers, settings in numbered_files(options):
        yield [make_region(options, number) for number in numbers], settings


def export(campaign: Campaign, options: argparse.Namespace) -> None:
    folder, built = options.export, options.build / "lib"
    (folder / "lib").mkdir(parents=True, exist_ok=True)
    for library in built.glob("libsluice-rt.so*"):
        shutil.copy(library, folder / "lib")
    if (built / "sluice").is_dir():
        shutil.copytree(built / "sluice", folder / "lib" / "sluice", dirs_exist_ok=True)
    # For the files that are built with -fopenmp.
    shutil.copy(execute([CLANG, "-print-file-name=libomp.so.5"]).stdout.strip(), folder / "lib")
    (folder / "options.json").write_text(
        json.dumps({name: getattr(options, name) for name in RECORDED}))
    for regions, settings in files(options):
        program = folder / f"regions{regions[0].number}"
        program.with_suffix(".expected").unlink(missing_ok=True)
        if regions := campaign.build(regions, settings, program):
            program.with_suffix(".expected").write_text(
                campaign.reference(regions, settings))


def replay(campaign: Campaign, options: argparse.Namespace) -> None:
    folder = options.replay.resolve()
    os.environ["LD_LIBRARY_PATH"] = os.pathsep.join(
        filter(None, [str(folder / "lib"), os.environ.get("LD_LIBRARY_PATH")]))
    campaign.shrinks_left = 0
    for regions, settings in files(options):
        program = folder / f"regions{regions[0].number}"
        if not program.with_suffix(".expected").exists():
            continue
        expected = parse_outputs(program.with_suffix(".expected").read_text())
        built = {region.number: region for region in regions if (region.number, 0) in expected}
        campaign.tally.regions += len(built)
        failures = campaign.run(list(built.values()), settings, program, expected)
        for number, failure in failures.items():
            campaign.report(built[number], settings, failure)


def time_regions(campaign: Campaign, options: argparse.Namespace) -> bool:
    """With the flags that users give, and not random ones."""
    flags = options.flags.split()
    ours = [flag for flag in flags if flag.startswith("--sluice")]
    settings = Settings(["-O3", "-march=native", *(f for f in flags if f not in ours)], ours, 1)
    campaign.shrinks_left = 0
    timing = Timing(campaign, options.time, options.runs)
    for regions, _ in files(options):
        timing.test(regions, settings)
    print(timing)
    return not campaign.tally.failed


def conclude(tally: Tally, options: argparse.Namespace) -> bool:
    print(tally)
    for kind in ("offloaded", "cascaded", "fused"):
        if len(getattr(tally, kind)) < getattr(options, "min_" + kind):
            print(f"too few regions were {kind}")
            return False
    return not tally.failed


def run_jobs(options: argparse.Namespace) -> bool:
    if options.print is not None:
        print(ranked_file([RankedRegion(options.seed, options.print)]))
        return True
    with tempfile.TemporaryDirectory() as scratch:
        jobs = Jobs(options.build.resolve() / "bin" / "sluice-cc", Path(scratch), options.failures,
                    options.device, options.mpi, options.ranks)
        for numbers, settings in numbered_files(options):
            jobs.test([RankedRegion(options.seed, number) for number in numbers], settings)
    return conclude(jobs.tally, options)


def run(options: argparse.Namespace) -> bool:
    if options.mpi:
        return run_jobs(options)
    if options.print is not None:
        print(standalone_file(make_region(options, options.print),
                              f"Region {options.print} of seed {options.seed}."))
        return True
    devices = [options.device] + ["interpreter"] * (
        options.interpreter and options.device != "interpreter")
    with tempfile.TemporaryDirectory() as scratch:
        campaign = Campaign(options.build.resolve() / "bin" / "sluice-cc", Path(scratch),
                            options.failures, devices, options.scale, options.shrink)
        if options.replay:
            replay(campaign, options)
        else:
            campaign.check_driver(choose_settings(0, 0, "-O0", options.flags.split()))
            if options.time:
                return time_regions(campaign, options)
            if options.export:
                export(campaign, options)
                print(f"{campaign.tally.regions} regions exported to {options.export}")
                return not campaign.tally.failed
            for regions, settings in files(options):
                campaign.test(regions, settings)
    return conclude(campaign.tally, options)


def main() -> int:
    try:
        return 0 if run(parse_options()) else 1
    except (SetupError, OSError) as error:
        print(f"fuzz-offload: {error}", file=sys.stderr)
        return 2
