"""Random regions whose grids are split over the ranks of an MPI job."""

from pathlib import Path

from .dice import Dice

HARNESS = Path(__file__).with_name("ranks.h")
TYPES = {"double": "MPI_DOUBLE", "float": "MPI_FLOAT", "uint32_t": "MPI_UINT32_T"}
FIELDS = "abc"
FACES = "for (int f = g.first_face; f < 6; f++)"
OFFLOAD = "\n#pragma spd offload\n"


class RankedRegion:
    """Stages of an exchange and an update, with host code between them."""

    def __init__(self, seed: int, number: int) -> None:
        self.number, self.dice = number, Dice(f"{seed}/ranks {number}")
        dice = self.dice
        self.axes, self.width = dice.choice([1, 2, 2, 3, 3]), dice.choice([1, 1, 2])
        self.cell = dice.choice(list(TYPES))
        # Corners need one face after another.
        self.corners = dice.chance(0.3)
        self.functions: list[str] = []
        self.step = [line for _ in range(dice.randint(1, 3)) for line in self.stage()]

    def loops(self, statement: str, offloaded: bool = True) -> str:
        """Over the box r. The statement has the cell `at`, and its place `n` in the box."""
        first = 3 - self.axes
        names = ["z", "y", "x"][first:]
        index = " + ".join(["z * plane", "y * row", "x"][first:])
        place = "0"
        for axis, name in enumerate(names, first):
            place = f"({place}) * (r.hi[{axis}] - r.lo[{axis}]) + ({name} - r.lo[{axis}])"
        heads = " ".join(f"for (long {name} = r.lo[{axis}]; {name} < r.hi[{axis}]; {name}++)"
                         for axis, name in enumerate(names, first))
        return (OFFLOAD * offloaded
                + f"{heads} {{ const long at = {index}, n = {place}; (void)n; {statement} }}")

    def function(self, body: str) -> str:
        """Returns the start of a call, which lacks the box and the two arrays."""
        name = f"loop{self.number}_{len(self.functions)}"
        inline = "__attribute__((noinline)) " * self.dice.chance(0.7)
        self.functions.append(f"{inline}static void {name}(long plane, long row, Box r, "
                              f"{self.cell} *to, const {self.cell} *from) {{{body}\n}}")
        return f"{name}(g.plane, g.row, "

    def taps(self, array: str) -> str:
        dice, strides = self.dice, ["plane", "row", "1"][3 - self.axes:]
        terms = []
        for _ in range(dice.randint(2, 2 * self.axes + 1)):
            moved = strides if dice.chance(0.3) else [dice.choice(strides)]
            offset = "".join(f" + {dice.randint(-self.width, self.width)} * {s}" for s in moved)
            terms.append(f"{array}[at{offset}]")
        scale = "3u" if self.cell == "uint32_t" else f"({self.cell}){0.95 / len(terms):.3f}"
        return f"{scale} * ({' + '.join(terms)})"

    def copy(self, by_place: str, *by_counter: str) -> str:
        if self.dice.chance(0.6):
            return self.function(self.loops(by_place, self.dice.chance(0.6)))
        counter = self.dice.choice(["int", "unsigned", "long"]) + " next = 0; "
        return self.function(counter + self.loops(self.dice.choice(by_counter), False))

    def packed(self, field: str) -> list[str]:
        pack = self.copy("to[n] = from[at];", "to[next++] = from[at];", "*to++ = from[at];")
        unpack = self.copy("to[at] = from[n];", "to[at] = from[next++];", "to[at] = *from++;")
        own = self.dice.choice(["0", "f * g.cells"])
        out, into, cell = f"out + {own}", f"in + {own}", TYPES[self.cell]
        return [f"{FACES} {{", f"  {pack}g.face[f], {out}, {field});",
                f"  MPI_Sendrecv({out}, volume(g.face[f]), {cell}, g.peer[f], f, {into}, "
                f"volume(g.face[f]), {cell}, g.peer[f ^ 1], f, g.group, MPI_STATUS_IGNORE);",
                f"  if (g.peer[f ^ 1] != MPI_PROC_NULL) {unpack}g.ghost[f ^ 1], {field}, {into});",
                "}"]

    def exchange(self, field: str) -> tuple[list[str], list[str]]:
        """What starts it, and what completes it if that is apart."""
        style = self.dice.choice(["types", "packed"]
                                 + ["requests", "requests", "persistent"] * (not self.corners))
        if style == "types":
            return [f"{FACES} shift(&g, {field}, f);"], []
        if style == "packed":
            return self.packed(field), []
        count, requests = 4 * self.axes, "requests"
        start = f"POST(g, {field}, requests, MPI_Isend, MPI_Irecv)"
        if style == "persistent":
            requests = f"kept[({field} - first) / g.cells]"
            start = f"MPI_Startall({count}, {requests});"
        return [start], [self.dice.choice([
            f"MPI_Waitall({count}, {requests}, MPI_STATUSES_IGNORE);",
            f"for (int i = 0; i < {count}; i++) MPI_Wait(&{requests}[i], MPI_STATUS_IGNORE);",
            f"for (int done = 0; !done;) MPI_Testall({count}, {requests}, &done, "
            "MPI_STATUSES_IGNORE);"])]

    def aside(self) -> list[str]:
        dice, cell = self.dice, TYPES[self.cell]
        field, other = dice.sample(FIELDS, 2)
        place = f"{field}[g.cells * {dice.randint(0, 19)} / 20]"
        when = dice.choice(["1", "t % 3 == 1", f"t == {dice.randint(0, 7)}"])
        kind = dice.choice(["probe", "source", "sync", "broadcast", "edge", "copy", "maximum"])
        if kind == "edge":
            face = dice.randrange(6 - 2 * self.axes, 6)
            call = self.function(self.loops("to[at] = from[at] + 1;"))
            return [f"if (g.peer[{face}] == MPI_PROC_NULL)",
                    f"  {call}g.ghost[{face}], {field}, {other});"]
        if kind == "maximum":
            nest = self.loops(f"most = {field}[at] > most ? {field}[at] : most;")
            return [f"if ({when}) {{ const Box r = g.inside; const long plane = g.plane, "
                    f"row = g.row; {self.cell} most = 0, all; {nest}",
                    f"MPI_Allreduce(&most, &all, 1, {cell}, MPI_MAX, g.group); log += all; }}"]
        if kind == "broadcast":
            return [f"if ({when}) MPI_Bcast(&{place}, 1, {cell}, 0, g.group);"]
        action = {"probe": f"log += {place};", "source": f"{place} += t;", "sync": "usleep(0);",
                  "copy": f"memcpy({field}, {other}, g.cells * sizeof *a);"}[kind]
        return [f"if ({when} && g.rank % 2 <= {dice.randint(0, 1)}) {action}"]

    def stage(self) -> list[str]:
        dice = self.dice
        source, target = dice.sample(FIELDS, 2)
        start, finish = self.exchange(source)
        form = dice.weighted({"new": 5, "added": 3, "conditional": 1, "recurrence": 0.5})
        update = self.function(self.loops({
            "new": f"to[at] = {self.taps('from')};",
            "added": f"to[at] = to[at] / 2 + {self.taps('from')};",
            "conditional": f"if (from[at] > 9) to[at] = {self.taps('from')};",
            "recurrence": f"to[at] = to[at - 1] / 2 + {self.taps('from')};"}[form]))
        if finish and dice.chance(0.5):
            lines = [*start, f"{update}part(&g, {self.width}, 6), {target}, {source});", *finish,
                     f"{FACES} {update}part(&g, {self.width}, f), {target}, {source});"]
        else:
            lines = [*start, *finish, f"{update}g.inside, {target}, {source});"]
        if dice.chance(0.7):
            lines.append(f"old = {source}, {source} = {target}, {target} = old;")
        return lines + (self.aside() if dice.chance(0.4) else [])

    def source(self) -> str:
        dice, cell = Dice(f"{self.number} {self.step}"), self.cell
        cut = dice.randrange(1, 1 << self.axes) << 3 - self.axes
        step = "\n".join("    " + line for line in self.step)
        return "\n".join(self.functions) + f"""
static void region{self.number}(int run) {{
  Grid g = make_grid({self.axes}, {self.width}, {cut}, {dice.choice([0, 7, dice.randrange(8)])},
                     {int(self.corners)}, {TYPES[cell]}, sizeof({cell}), run);
  {cell} *first = (void *)g.fields, *a = first, *b = a + g.cells, *c = b + g.cells, *old;
  {cell} *out = (void *)g.out, *in = (void *)g.in;
  for (long i = 0; i < FIELDS * g.cells; i++)
    first[i] = (i * 7 + g.rank * 3) % 23;
  MPI_Request requests[12], kept[FIELDS][12];
  for (int k = 0; k < FIELDS; k++)
    POST(g, first + k * g.cells, kept[k], MPI_Send_init, MPI_Recv_init)
  double log = 0;
#line {self.number + 1}
#pragma spd region
  for (int t = 0; t < g.steps; t++) {{
{step}
  }}
  for (int i = 0; i < FIELDS * {4 * self.axes}; i++)
    MPI_Request_free(&kept[i % FIELDS][i / FIELDS]);
  finish(&g, sizeof({cell}), log, {self.number}, run);
}}
"""


def ranked_file(regions: list[RankedRegion]) -> str:
    """A whole program. In its report, a region's line is its number plus one."""
    calls = "".join(f"  for (int run = 0; run < RUNS; run++)\n    region{region.number}(run);\n"
                    for region in regions)
    return (HARNESS.read_text() + "".join(region.source() for region in regions)
            + f"int main(int argc, char **argv) {{\n  MPI_Init(&argc, &argv);\n{calls}"
            "  MPI_Finalize();\n}\n")
