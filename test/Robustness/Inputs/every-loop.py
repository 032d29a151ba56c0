"""Puts `offload` on every loop of C programs, and compares their output with plain clang's.

An outer nest that is accepted hides the loops inside it, so each program is built a second
time with a random half of its loops marked, and its outer loops as regions.
"""

import argparse
import json
import os
import random
import re
import subprocess
import sys
from pathlib import Path

LOOP = re.compile(r"^([ \t]*)(for|while|do)\b(?=\s*[({])", re.MULTILINE)
CSMITH = """--max-funcs 4 --max-block-depth 3 --max-block-size 2 --max-array-dim 3
--max-array-len-per-dim 7 --max-expr-complexity 4 --concise""".split()
# Each of these makes most loops unfit for offload, so most programs go without.
HURDLES = ["volatiles", "jumps", "pointers", "structs", "unions", "bitfields"]


def run(command, seconds, **environment):
    return subprocess.run([str(word) for word in command], capture_output=True, timeout=seconds,
                          check=True, env={**os.environ, **environment})


def marked(text, dice):
    """With no dice, every loop is a nest."""
    def pragmas(loop):
        kinds = ["offload"] if not dice else dice.choice([["offload"], ["region"]])
        return loop[1] + "".join(f'_Pragma("spd {kind}") ' for kind in kinds) + loop[2]
    return LOOP.sub(pragmas, text)


def compare(source, flags, folder, seconds):
    """Returns the number of launches, or None if the program itself does not end."""
    program, report = folder / "program", folder / "report"
    flags = ["-w", "-I", source.parent, *flags, "-lm", "-o", program]
    run(["clang", source, *flags], 120)
    try:
        expected = run([program], seconds)
    except subprocess.TimeoutExpired:
        return None
    launches = 0
    for name, dice in [("all", None), ("some", random.Random(source.name))]:
        copy = folder / f"{source.stem}-{name}.c"
        copy.write_text(marked(source.read_text(), dice))
        run(["sluice-cc", "-fverify-intermediate-code", "--sluice-split-force", copy, *flags], 120)
        report.write_text("")
        actual = run([program], 120, SLUICE_DEVICE="cpu", SLUICE_REPORT=str(report),
                     OMP_NUM_THREADS="2", OMP_WAIT_POLICY="passive")
        if (actual.stdout, actual.stderr) != (expected.stdout, expected.stderr):
            raise ValueError(f"{copy} gives another result")
        launches += sum(json.loads(line)["launches"] for line in report.read_text().splitlines())
        copy.unlink()
    return launches


def csmith(seed, folder):
    dice = random.Random(seed)
    source = folder / f"csmith-{seed}.c"
    without = [f"--no-{hurdle}" for hurdle in HURDLES if dice.random() < 0.7]
    source.write_bytes(run(["csmith", "--seed", seed, *CSMITH, *without], 120).stdout)
    return source


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sources", type=Path, nargs="*")
    parser.add_argument("--csmith", type=int, default=0, help="this many programs of Csmith's too")
    parser.add_argument("--seed", type=int, default=0, help="the first of those")
    parser.add_argument("--flags", default="-O1", help="for both compilers")
    parser.add_argument("--seconds", type=float, default=1, help="a longer program is skipped")
    options = parser.parse_args()
    folder = Path.cwd()
    flags = ["-I/usr/include/csmith", *options.flags.split()]
    results, failures = [], 0
    for item in options.sources + list(range(options.seed, options.seed + options.csmith)):
        try:
            source = item if isinstance(item, Path) else csmith(item, folder)
            results.append(compare(source, flags, folder, options.seconds))
        except (subprocess.SubprocessError, ValueError) as problem:
            failures += 1
            print(problem, (getattr(problem, "stderr", None) or b"")[-2000:].decode(), file=sys.stderr)
    ended = [launches for launches in results if launches is not None]
    print(f"{len(ended)} programs, {sum(map(bool, ended))} with launches, {failures} failures")
    sys.exit(failures != 0)


if __name__ == "__main__":
    main()
