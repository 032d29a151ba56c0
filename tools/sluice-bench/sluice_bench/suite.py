"""The benchmarks, and the sizes that they run at."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

TYPES = {"float": 4, "double": 8}
# About the bytes of all arrays together; "tiny" updates 6 cells a side. Sides are odd, but that
# of "memory" is a power of two.
SIZES = {"tiny": 0, "l1": 16 << 10, "l2": 384 << 10, "l3": 8 << 20, "memory": 256 << 20,
         "odd": 256 << 20}
LEAST_STEPS = 24
OPERATIONS_IN_RUN = 2e9
# A small grid is run this many times as often: its runs are short, and easily disturbed.
REPEATS = 4


@dataclass(frozen=True)
class Stencil:
    rank: int
    arrays: int
    # For one cell and step: operations, with a multiply-add as one; and the elements that plain
    # loops read from memory and write to it.
    operations: int
    moved: int
    radius: int = 1


STENCILS = {
    "fir1d": Stencil(1, 2, 9, 2, radius=4),
    "heat2d": Stencil(2, 2, 5, 2),
    "blur2d": Stencil(2, 2, 9, 2),
    "fdtd2d": Stencil(2, 3, 8, 10),
    "seidel2d": Stencil(2, 1, 4, 2),
    "lbm2d": Stencil(2, 18, 100, 18),
    "heat3d": Stencil(3, 2, 7, 2),
    "wave3d": Stencil(3, 3, 27, 4, radius=4),
    "fdtd3d": Stencil(3, 6, 27, 18),
}
# Whole programs, whose steps are not one stencil. Their counts only size the runs.
APPLICATIONS = {
    "hydro": Stencil(2, 14, 120, 45),
    "cg": Stencil(2, 6, 16, 13),
    "multigrid": Stencil(2, 4, 50, 28),
}
# One solver on several ranks: the stencil that it has, and how many axes are split. They run only
# when named.
JOBS = {"mpi-rows": ("heat2d", 1), "mpi-blocks": ("heat2d", 2), "mpi-slabs": ("heat3d", 1),
        "mpi-cubes": ("heat3d", 3)}
LAYOUTS = ["arcs", "lookup", "particles", "rays"]
NAMES = ["laplace", *STENCILS, *APPLICATIONS, *LAYOUTS]


@dataclass(frozen=True)
class Case:
    name: str
    # The folder of its source.
    kind: str
    element: str = ""
    size: str = ""
    arguments: tuple[int, ...] = ()
    stencil: Stencil | None = None
    repeats: int = 1

    @property
    def label(self) -> str:
        return " ".join(word for word in (self.name, self.element, self.size) if word)

    @property
    def updated_share(self) -> float:
        """A rate counts the cells of the border, which no step updates."""
        if not self.stencil or not self.arguments:
            return 1
        return (1 - 2 * self.stencil.radius / self.arguments[0]) ** self.stencil.rank


def side_of(stencil: Stencil, element: str, size: str) -> int:
    if size == "tiny":
        return 6 + 2 * stencil.radius
    side = int((SIZES[size] / stencil.arrays / TYPES[element]) ** (1 / stencil.rank))
    if size == "memory":
        return 1 << (side * 6 // 5).bit_length() - 1
    return max(side | 1, 3 + 2 * stencil.radius)


def cases(names: Sequence[str], elements: Sequence[str], sizes: Sequence[str]) -> Iterator[Case]:
    for name in names:
        if name in LAYOUTS:
            yield Case(name, "layout")
        elif name == "laplace":
            yield Case(name, "yardsticks", "float", "memory", stencil=Stencil(2, 2, 4, 4))
        else:
            stencil = (STENCILS | APPLICATIONS)[JOBS[name][0] if name in JOBS else name]
            kind = "stencils" if name in STENCILS else "mpi" if name in JOBS else "applications"
            for element in elements:
                for size in sizes:
                    side = side_of(stencil, element, size)
                    work = max(side ** stencil.rank, 512) * stencil.operations
                    steps = max(LEAST_STEPS, int(OPERATIONS_IN_RUN / TYPES[element] / work))
                    yield Case(name, kind, element, size, (side, steps), stencil,
                               REPEATS if steps > LEAST_STEPS else 1)
