"""The ways to build a benchmark."""

import shlex
import shutil
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from .process import Failure, Outcome, run
from .suite import JOBS, STENCILS, Case

NAMES = ["clang", "sluice", "openmp", "gcc", "polly", "hand", "halide", "cuda"]
OURS = ["sluice", "cuda"]
HALIDE_HEADERS = [Path("/usr/include/halide14"), Path("/usr/include")]


@dataclass
class Recipe:
    command: list[object]
    environment: dict[str, str] = field(default_factory=dict)


class Builder:
    """Compiles each program once, and starts it."""

    def __init__(self, prefix: Path, clang: Path, flags: Sequence[str], scratch: Path,
                 launcher: Sequence[str], mpiexec: Sequence[str]) -> None:
        self.prefix, self.clang, self.flags, self.scratch = prefix, clang, flags, scratch
        self.launcher, self.mpiexec = launcher, mpiexec
        self.sources = prefix / "share" / "sluice" / "benchmarks"
        self.programs: dict[str, Path] = {}
        self.openmp = ["-fopenmp", f"-Wl,-rpath,{clang.resolve().parents[1] / 'lib'}"]

    def build(self, command: Sequence[object]) -> Path:
        key = repr(command)
        if key not in self.programs:
            program = self.scratch / f"program{len(self.programs)}"
            run([*command, "-o", program, "-lm"])
            self.programs[key] = program
        return self.programs[key]

    def start(self, command: Sequence[object], threads: int,
              environment: Mapping[str, str] | None = None) -> Outcome:
        return run([*self.launcher, *command], {
            "OMP_NUM_THREADS": str(threads), "HL_NUM_THREADS": str(threads), "SLUICE_DEVICE": "",
            **(environment or {})})

    def has_gpu(self) -> bool:
        try:
            run([self.prefix / "bin" / "sluice-info", "cuda"])
        except Failure:
            return False
        return True

    def halide(self) -> Recipe | None:
        folder = next((f for f in HALIDE_HEADERS if (f / "Halide.h").exists()), None)
        if not folder:
            return None
        return Recipe([self.clang, "--driver-mode=g++", "-O2", "-std=c++17", "-w", "-I", folder,
                       self.sources / "yardsticks" / "laplace_halide.cpp", "-lHalide14"])

    def recipe(self, rival: str, case: Case, threads: int) -> Recipe | None:
        """None if the rival is not installed, or has no version of this case."""
        source = self.sources / case.kind / f"{case.name}.c"
        if case.kind == "mpi":
            source = source.with_name("heat.c")
        if case.name == "laplace":
            source = self.sources.parent / "examples" / "laplace.c"
        flags: list[object] = [*self.flags, "-Wno-unknown-pragmas", {
            "layout": "-ffp-contract=off",
            "yardsticks": "-mcmodel=medium"}.get(case.kind, f"-DREAL={case.element}")]
        sluice = self.prefix / "bin" / "sluice-cc"
        if case.kind == "layout":
            flags += ["-flto", "-fuse-ld=lld", source]
            return {"clang": Recipe([self.clang, *flags]), "sluice": Recipe([sluice, *flags]),
                    "hand": Recipe([self.clang, *flags, "-DSPLIT"])}.get(rival)
        if rival == "halide":
            return self.halide() if case.name == "laplace" else None
        if rival == "hand":
            by_hand = Recipe([self.clang, *flags, self.sources / case.kind / "laplace_cascade.c"])
            return by_hand if case.name == "laplace" else None
        flags.append(source)
        if case.kind == "mpi":
            flags += [f"-DAXES={STENCILS[JOBS[case.name][0]].rank}", f"-DCUT={JOBS[case.name][1]}",
                      *shlex.split(run(["mpicc", "-show"]).stdout)[1:]]
        if rival == "openmp":
            parallel = Recipe([self.clang, *flags, *self.openmp])
            return parallel if threads > 1 and case.kind == "stencils" else None
        if rival == "gcc":
            return Recipe(["gcc", *flags]) if shutil.which("gcc") else None
        if rival == "polly":
            if threads > 1:
                flags += ["-mllvm", "-polly-parallel", "-mllvm", "-polly-omp-backend=LLVM",
                          *self.openmp, "-U_OPENMP"]
            return Recipe([self.clang, *flags, "-mllvm", "-polly"])
        if rival == "cuda":
            return Recipe([sluice, *flags, "--sluice-targets=cuda"],
                          {"SLUICE_DEVICE": "cuda", "SLUICE_OFFLOAD": "mandatory"})
        return Recipe([sluice if rival == "sluice" else self.clang, *flags])
