"""The command line of tools/fuzz-fortran."""

import argparse
import re
import shlex
import sys
import tempfile
from pathlib import Path

from .campaign import SetupError, Tally
from .command import common_parser
from .fortran import source_file
from .programs import Outputs, choose_settings, compare, execute, last_words, parse_outputs

FLANG = "flang-22"
SHARED_FLAGS = re.compile(r"-march|-O[0-3]|-g$|-fopenmp|-flto|-fuse-ld|-fPIC")
# The indices of an optimised cshift can be wrong in flang 22. This skips LLVM's passes.
WITHOUT_PASSES = ["-mllvm", "-opt-bisect-limit=0", "-fno-lto"]


def plain_outputs(source: Path, flags: list[str]) -> Outputs | None:
    """None if the program dies."""
    program = source.with_name("plain")
    built = execute([FLANG, *flags, str(source), "-o", str(program)])
    if built.returncode:
        raise SetupError(f"plain flang cannot compile the regions: {last_words(built)}")
    result = execute([str(program)], {"OMP_NUM_THREADS": "1"})
    return None if result.returncode else parse_outputs(result.stdout)


def test_file(options: argparse.Namespace, numbers: list[int], scratch: Path, tally: Tally) -> None:
    settings = choose_settings(options.seed, numbers[0], "-march=native", [])
    common = [flag for flag in settings.common if SHARED_FLAGS.match(flag)] + ["-ffp-contract=off"]
    own = [*settings.sluice, "--sluice-targets=" + options.device]
    for flag in options.flags.split():
        (own if flag.startswith("--sluice") else common).append(flag)
    source, program = scratch / "regions.f90", scratch / "regions"
    text, owners = source_file(options.seed, numbers)
    source.write_text(text)

    expected = plain_outputs(source, common) or plain_outputs(source, common + WITHOUT_PASSES)
    if not expected:
        raise SetupError(f"the regions from {numbers[0]} die under plain flang")
    built = execute([str(options.build / "bin" / "sluice-flang"), *common, *own, str(source),
                     "-o", str(program)], {"LLVM_DISABLE_SYMBOLIZATION": "1"})
    tally.regions += len(numbers)
    tally.refusals.update(re.findall(r"warning: .* \[(\w+)\];", built.stderr))
    if built.returncode:
        failures = dict.fromkeys(numbers, "its file does not compile: " + last_words(built))
    else:
        outcome = compare(program, expected, options.device, settings.threads, 1)
        tally.add(outcome, options.device, owners)
        failures = outcome.failures
        if failures and (second := plain_outputs(source, common + WITHOUT_PASSES)):
            again = compare(program, second, options.device, settings.threads, 1).failures
            for number in failures.keys() - again.keys():
                print(f"region {number}: flang differs from itself without its passes", flush=True)
                del failures[number]
    for number, failure in failures.items():
        tally.failed.add(number)
        options.failures.mkdir(parents=True, exist_ok=True)
        path = options.failures / f"region{number}.f90"
        path.write_text(f"! {failure}\n! sluice-flang {shlex.join(common + own)}\n"
                        + source_file(options.seed, [number])[0])
        print(f"{path}: {failure}", flush=True)


def main() -> int:
    parser = common_parser("Compares random Fortran regions under Sluice with plain flang.",
                           per_file=10)
    options, tally = parser.parse_args(), Tally()
    numbers = list(range(options.first, options.first + options.count))
    try:
        with tempfile.TemporaryDirectory() as scratch:
            for first in range(0, options.count, options.per_file):
                test_file(options, numbers[first:first + options.per_file], Path(scratch), tally)
    except (SetupError, OSError) as error:
        print(f"fuzz-fortran: {error}", file=sys.stderr)
        return 2
    print(tally)
    return int(bool(tally.failed) or len(tally.offloaded) < options.min_offloaded)
