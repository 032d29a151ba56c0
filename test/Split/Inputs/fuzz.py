"""Compiles random programs with and without the splitter, and compares their output.

The cost model is overridden and the verifier runs. Prints how many objects were
split, and fails on any difference, any crash, or if nothing was split.
"""

import argparse
import re
import shutil
import subprocess
import sys
from collections import Counter
from pathlib import Path

from hazards import Hazard
from library import Library
from overlays import Overlay
from owners import Owned
from programs import Program, struct_programs
from vectors import Grown

CLANG = shutil.which("clang-22") or "clang"
KINDS = {"structs": Program, "hazards": Hazard, "library": Library, "overlays": Overlay, "owners": Owned,
         "vectors": Grown}
FORCE = ["-mllvm", "-sluice-split-force"]
MODES = {
    "force": ["-O2", *FORCE],
    "lto": ["-O2", "-flto", *FORCE],
    "two-files": ["-O3", "-flto", "-DPART=1", *FORCE],
    "by-type": ["-O2", "-mllvm", "-sluice-split=by-type"],
    "shared": ["-O2", "-DLIBRARY", *FORCE],
    "races": ["-O2", "-DRACES", *FORCE],
    "default": ["-O3"],
    "debug": ["-O1", "-g", "-fno-strict-aliasing", *FORCE],
}
# Archer tells the sanitizer how OpenMP's threads wait for each other. They stay idle at the exit, which need not wait for them.
SANITIZER = ["TSAN_OPTIONS=halt_on_error=1 ignore_noninstrumented_modules=1 atexit_sleep_ms=0",
             f"OMP_TOOL_LIBRARIES={Path(shutil.which(CLANG) or CLANG).resolve().parents[1] / 'lib' / 'libarcher.so'}"]
CSMITH = """--max-funcs 3 --max-block-depth 3 --max-block-size 3 --max-array-dim 2
--max-array-len-per-dim 7 --max-expr-complexity 4 --max-struct-fields 6 --no-volatiles
--no-volatile-pointers --concise""".split()
CSMITH_MAIN = """
#include <sys/time.h>
#include <sys/wait.h>
#include <unistd.h>
/* Csmith's programs need not end, so each gets a process and a time limit. */
static void run(int seed, int (*program)(int, char **)) {
  fflush(stdout);
  if (!fork()) {
    struct itimerval limit = {{0, 0}, {0, 50000}};
    setitimer(ITIMER_VIRTUAL, &limit, 0);
    printf("%d ", seed);
    program(1, 0);
    fflush(stdout);
    _exit(0);
  }
  wait(0);
}
"""


class Failure(Exception):
    """A compiler or a program did not end well."""


def run(command: list[str], folder: Path) -> subprocess.CompletedProcess[str]:
    result = subprocess.run(command, capture_output=True, text=True, cwd=folder, check=False)
    if result.returncode:
        problems = [line for line in result.stderr.splitlines() if "remark" not in line]
        raise Failure(f"{' '.join(command)} failed with {result.returncode}:\n" + "\n".join(problems[:40]))
    return result


def csmith_program(seed: int, folder: Path) -> str:
    """The first program of this seed's series that has a global array of structs."""
    for attempt in range(1000):
        text = run(["csmith", "--seed", str(seed * 1000 + attempt), *CSMITH], folder).stdout
        if re.search(r"^static struct S\d+ +g_\d+\[", text, re.MULTILINE) and len(text) < 20000:
            break
    text = re.sub(r"\b(g_\d+|func_\d+|[SU]\d+|main|__undefined)\b", rf"p{seed}_\1", text)
    return text.replace('#include "csmith.h"', "")


def csmith_programs(seeds: range, folder: Path) -> str:
    programs = "".join(csmith_program(seed, folder) for seed in seeds)
    calls = "".join(f"  run({seed}, p{seed}_main);\n" for seed in seeds)
    return f'#include "csmith.h"\n{programs}{CSMITH_MAIN}int main(void) {{\n{calls}}}\n'


def results(source: Path, flags: list[str]) -> tuple[dict[str, str], int]:
    """What each program printed, by seed, and the number of objects split."""
    program = source.with_suffix(".exe")
    command = [CLANG, "-w", "-fuse-ld=lld", "-I/usr/include/csmith", *flags, str(source)]
    if source.suffix == ".cpp":
        command += ["--driver-mode=g++", "-Wno-narrowing"]
    if source.name.startswith(("owners", "vectors")):
        command.append("-fopenmp")
    builds = []
    if "-DRACES" in flags:
        # The splitter leaves sanitized code alone, so the sanitizer comes after it.
        split = source.with_suffix(".ll")
        builds.append(run([*command, "-S", "-emit-llvm", "-o", str(split)], source.parent))
        split.write_text(re.sub(r"^attributes #\d+ = {", r"\g<0> sanitize_thread", split.read_text(), flags=re.MULTILINE))
        command = [CLANG, "--driver-mode=g++", "-fopenmp", "-fsanitize=thread", str(split)]
    if "-DPART=1" in flags:
        other = str(source.with_suffix(".o"))
        builds.append(run([*command, "-UPART", "-DPART=2", "-c", "-o", other], source.parent))
        command.append(other)
    if "-DLIBRARY" in flags:
        library = str(source.with_suffix(".so"))
        builds.append(run([*command, "-fPIC", "-shared", "-o", library], source.parent))
        command = [word for word in command if word not in flags] + ["-DHOST", library]
    builds.append(run([*command, "-o", str(program)], source.parent))
    # The linker prints its remarks on standard output.
    remarks = "".join(build.stdout + build.stderr for build in builds)
    lines = run(["env", "OMP_WAIT_POLICY=passive", *SANITIZER * ("-DRACES" in flags), str(program)], source.parent).stdout.splitlines()
    return dict(line.split(" ", 1) for line in lines), remarks.count(" split into ")


def write_source(seeds: range, options: argparse.Namespace) -> Path:
    source: Path = options.folder.resolve() / f"{'csmith' if options.csmith else options.kind}-{seeds[0]}-{len(seeds)}.c"
    if not options.csmith:
        source = source.with_suffix(".cpp" if options.cxx else ".c")
        source.write_text(struct_programs(seeds, options.cxx, KINDS[options.kind]))
    elif not source.exists():
        source.write_text(csmith_programs(seeds, source.parent))
    return source


def compare(seeds: range, modes: list[str], options: argparse.Namespace, totals: Counter[str]) -> list[str]:
    """Returns what went wrong. Adds up the objects split in each mode, and the programs that ran."""
    source, plugin = write_source(seeds, options), options.plugin.resolve()
    ours = [f"-fpass-plugin={plugin}", f"-Wl,--load-pass-plugin={plugin}", "-fverify-intermediate-code", "-Rpass=sluice-split", "-fno-crash-diagnostics"]
    references: dict[bool, dict[str, str]] = {}
    wrong = []
    for mode in modes:
        is_shared = "-DLIBRARY" in MODES[mode]
        if is_shared not in references:
            references[is_shared] = results(source, ["-O0", *["-DLIBRARY"] * is_shared])[0]
        expected = references[is_shared]
        if len(expected) < len(seeds) and not options.csmith:
            raise Failure(f"a program of {source} fails without the splitter")
        try:
            actual, count = results(source, ours + MODES[mode])
        except Failure as failure:
            if len(seeds) == 1:
                print(failure, file=sys.stderr)
                wrong.append(f"seed {seeds[0]} ({mode}, does not build)")
                continue
            for half in (seeds[:len(seeds) // 2], seeds[len(seeds) // 2:]):
                wrong += compare(half, [mode], options, totals)
            continue
        totals.update({mode: count, f"{mode} programs": len(expected)})
        wrong += [f"seed {seed} ({mode})" for seed in expected if actual.get(seed) != expected[seed]]
    return wrong


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("plugin", type=Path)
    parser.add_argument("folder", type=Path, help="keeps the programs for later runs")
    parser.add_argument("--csmith", action="store_true", help="instead of our own generator")
    parser.add_argument("--kind", choices=KINDS, default="structs", help="which of our own generators")
    parser.add_argument("--cxx", action="store_true", help="our own generator, in C++")
    parser.add_argument("--first", type=int, default=0, help="the first seed")
    parser.add_argument("--count", type=int, default=100)
    parser.add_argument("--batch", type=int, default=50, help="programs in one file")
    parser.add_argument("--modes", nargs="+", choices=MODES, default=["force", "lto"])
    options = parser.parse_args()
    options.folder.mkdir(parents=True, exist_ok=True)

    totals: Counter[str] = Counter()
    wrong = []
    end = options.first + options.count
    for first in range(options.first, end, options.batch):
        try:
            wrong += compare(range(first, min(first + options.batch, end)), options.modes, options, totals)
        except Failure as failure:
            sys.exit(str(failure))

    for mode in options.modes:
        print(f"{mode}: {totals[f'{mode} programs']} programs, {totals[mode]} objects split")
    if wrong or not all(totals[mode] for mode in options.modes):
        sys.exit(f"wrong results: {', '.join(wrong)}" if wrong else "nothing was split")


if __name__ == "__main__":
    main()
