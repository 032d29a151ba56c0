"""The command line of sluice-bench."""

import argparse
import shlex
import sys
import tempfile
from pathlib import Path

from . import report, rivals, suite
from .measure import add_shares, measure, measure_machine
from .process import Failure, show_progress
from .tune import PLACEHOLDER, Tuner

CASES_FOR_ONE_MEASUREMENT = 6


def positive(text: str) -> int:
    if not text.isdecimal() or int(text) < 1:
        raise argparse.ArgumentTypeError(f"'{text}' is not a number from 1 up")
    return int(text)


def tune(arguments: list[str]) -> int:
    parser = argparse.ArgumentParser(
        prog="sluice-bench tune",
        description="Tries vector lengths, depths and tiles, and prints the flags to keep.")
    parser.add_argument("build", help=f"a shell command that rebuilds the program, with "
                        f"{PLACEHOLDER} among the flags of sluice-cc")
    parser.add_argument("run", help="a shell command that runs it on typical input")
    parser.add_argument("--runs", type=positive, default=3, help="of each setting (default: 3)")
    options = parser.parse_args(arguments)
    print(Tuner(options.build, options.run, options.runs).tune())
    return 0


def parse_options(arguments: list[str], version: str) -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        prog="sluice-bench", formatter_class=argparse.ArgumentDefaultsHelpFormatter,
        description="Builds and runs Sluice's benchmarks beside their rivals, and checks that "
                    "the results are equal.",
        epilog="'sluice-bench tune --help' tells how to tune a program of your own.")
    add = parser.add_argument
    add("names", nargs="*", default=suite.NAMES, metavar="BENCHMARK", help="which to run")
    add("--types", nargs="+", choices=suite.TYPES, default=list(suite.TYPES), help="of elements")
    add("--sizes", nargs="+", choices=suite.SIZES, default=["memory"], help="of the grids")
    add("--rivals", nargs="*", choices=rivals.NAMES[2:], default=rivals.NAMES[2:],
        help="to run beside clang and Sluice, where they are installed")
    add("--threads", type=positive, default=1, help="for each program")
    add("--runs", type=positive, default=3, help="of each program; the best counts")
    add("--flags", default="-O3 -march=native", help="for every compiler: --flags='-O2'")
    add("--launcher", default="", help="starts each timed program: --launcher='taskset -c 3'")
    add("--mpiexec", default="mpiexec -n 2", help="starts the ranks of " + ", ".join(suite.JOBS))
    add("--output", type=Path, default=Path("sluice-bench-results"),
        help="the folder that gets results.md, results.json and results.svg")
    add("--version", action="version", version=f"sluice-bench {version}")
    options = parser.parse_args(arguments)
    for name in options.names:
        if name not in (known := [*suite.NAMES, *suite.JOBS]):
            parser.error(f"no benchmark is called '{name}'; there are {', '.join(known)}")
    return options


def benchmark(options: argparse.Namespace, prefix: Path, clang: Path) -> int:
    options.output.mkdir(parents=True, exist_ok=True)
    cases = list(suite.cases(options.names, options.types, options.sizes))
    rows = []
    with tempfile.TemporaryDirectory() as scratch:
        builder = rivals.Builder(prefix, clang, shlex.split(options.flags), Path(scratch),
                                 shlex.split(options.launcher), shlex.split(options.mpiexec))
        names = ["clang", "sluice",
                 *(name for name in options.rivals if name != "cuda" or builder.has_gpu())]
        machine = measure_machine(builder, options.threads)
        for index, case in enumerate(cases, 1):
            rows.append(measure(builder, options.threads, case, names, options.runs))
            show_progress(f"[{index}/{len(cases)}] {case.label}: "
                          f"{rows[-1].speedup('sluice'):.2f} times clang")
            if index % CASES_FOR_ONE_MEASUREMENT == 0:
                machine = measure_machine(builder, options.threads, machine)
    for row in rows:
        add_shares(row, machine)
    print(report.as_table(machine, rows), end="")
    if absent := [name for name in options.rivals if all(name not in row.results for row in rows)]:
        show_progress(f"not installed, or without a version of these cases: {', '.join(absent)}")
    for extension, write in (("md", report.as_table), ("json", report.as_json),
                             ("svg", report.as_chart)):
        (options.output / f"results.{extension}").write_text(write(machine, rows))
    wrong = [row.case.label for row in rows for name, result in row.results.items()
             if name in rivals.OURS and not result.same_bits]
    if wrong:
        raise Failure(f"Sluice's results differ from clang's in {', '.join(wrong)}")
    return 0


def main(prefix: Path, version: str, clang: str) -> int:
    arguments = sys.argv[1:]
    try:
        if arguments[:1] == ["tune"]:
            return tune(arguments[1:])
        return benchmark(parse_options(arguments, version), prefix, Path(clang))
    except (Failure, OSError) as failure:
        print(f"sluice-bench: error: {failure}", file=sys.stderr)
        return 1
    except KeyboardInterrupt:
        return 130
