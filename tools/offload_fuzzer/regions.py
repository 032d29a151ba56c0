"""Random regions, and the C files that hold them."""

from dataclasses import dataclass, replace
from pathlib import Path

from .addresses import Addresses
from .dice import Dice
from .elements import Element
from .forms import Forms
from .grid import Grid
from .hazards import Hazards
from .interference import Interference
from .nests import Lines, block
from .orders import Orders
from .shapes import Shapes
from .steps import Step, Steps

HARNESS = Path(__file__).with_name("harness.c")


@dataclass
class Region:
    number: int
    grid: Grid
    steps: list[Step]
    results: dict[str, Element]
    locals: dict[str, Element]
    prologue: Lines
    # The pointers whose roles the steps may change.
    pointers: list[str]
    loop: str
    # The attributes of the functions that hold nests.
    linkage: str
    # Whether the time loop is inlined into a function whose target has fused multiply-add.
    is_dispatched: bool

    def without(self, index: int) -> "Region":
        return replace(self, steps=self.steps[:index] + self.steps[index + 1:])

    def _step(self, step: Step) -> Lines:
        arguments = ", ".join(self.grid.arguments() + ["t", "gain"])
        lines = [f"{step.function}({arguments});"] if step.function else step.lines
        return block(step.control, lines) if step.control else lines

    def _time_loop(self) -> Lines:
        body = [line for step in self.steps for line in self._step(step)]
        steps, pragma = self.grid.name("steps"), "#pragma spd region"
        if self.loop == "while":
            return [pragma, *block(f"while (t < {steps})", body + ["t++;"])]
        if self.loop == "do":
            return [pragma, *block("do", body), f"while (++t < {steps});"]
        if self.loop == "once":
            return [pragma, *block("", body)]
        head = f"for (t = 1; t <= {steps}; t++)" if self.loop == "from one" else (
            f"for (t = 0; t < {steps}; t++)")
        if self.loop == "block":
            return [pragma, *block("", block(head, body))]
        return [pragma] * (self.loop != "no region") + block(head, body)

    def lines(self) -> Lines:
        grid, prefix = self.grid, self.grid.prefix
        parameters = grid.parameters()
        lines = grid.file_scope()
        for step in self.steps:
            if step.function:
                inputs = ", ".join(parameters + ["int t", "float gain"])
                lines += block(f"{self.linkage}void {step.function}({inputs})", step.lines)
        values = "".join(f", printable({name})" if element.is_real else f", (long long){name}"
                         for name, element in self.results.items())
        formats = "".join(" %a" if e.is_real else " %lld" for e in self.results.values())
        signature = f"({', '.join(parameters) or 'void'})"
        call = f"{prefix}_solve({', '.join(grid.arguments())});"
        attributes = "INLINED" if self.is_dispatched else "__attribute__((noinline))"
        lines += block(f"{attributes} void {prefix}_solve{signature}", [
            "int t = 0;", "float gain = 1;",
            *(f"{element.name} {name} = 0;" for name, element in self.locals.items()),
            *self.prologue, *self._time_loop(),
            "done:", f'printf("%d %a{formats}\\n", t, gain{values});',
            *(f"note_pointer({pointer});" for pointer in self.pointers)])
        if self.is_dispatched:
            lines += block(f"WITH_FMA void {prefix}_fast{signature}", [call])
            call = f"if (has_fma()) {prefix}_fast({', '.join(grid.arguments())});"
        return lines + block(f"static void {prefix}(const struct run *run)",
                             [*grid.initialisation(), "start_clock();", call]) + [""]


def _choose_scheme(dice: Dice, grid: Grid) -> str:
    """How one step's result becomes the next one's input."""
    moves = grid.style != "static"
    return dice.weighted({
        "in place": 3, "swap": 5 * moves, "rotate": 2 * moves, "choose": 1 * moves, "branch": 1,
        "planes": 2 * (grid.style in ("flat", "vla", "static")), "copy": 3,
        "memcpy": 1.5 * (grid.style != "rows")})


def _hand_over(scheme: str, make: Steps) -> list[Step]:
    """The end of a time step."""
    grid = make.grid
    names = [grid.name(state.base) for state in make.state]
    if scheme == "copy":
        return [make.copy(make.state[0], make.state[1])]
    if scheme == "memcpy":
        (target, size), (source, _) = map(grid.whole, make.state)
        return [Step([f"{'memmove' if make.may_overlap else 'memcpy'}({target}, {source}, {size});"
                      ])]
    if scheme in ("swap", "rotate"):
        order = names[2:] + names[:2]
        moves = [f"{to} = {source};" for to, source in zip(order, order[1:] + ["old"])]
        return [Step(block("", [f"__typeof__({order[0]}) old = {order[0]};", *moves]))]
    return []


def _take_turns(scheme: str, make: Steps) -> list[Step]:
    """The start of a time step."""
    grid = make.grid
    if scheme == "planes":
        make.state = [replace(make.state[0], plane=plane) for plane in ("t % 2", "(t + 1) % 2")]
    if scheme != "choose":
        return []
    even = grid.add_variable("even", grid.variables["u"], "u")
    odd = grid.add_variable("odd", grid.variables["v"], "v")
    return [Step([f"{grid.name('u')} = t % 2 ? {odd} : {even};",
                  f"{grid.name('v')} = t % 2 ? {even} : {odd};"])]


def generate(seed: int, number: int, elements: dict[Element, float], plain: bool,
             only_shapes: bool = False) -> Region:
    """The region depends on nothing but the arguments. A plain one has only its main update."""
    dice = Dice(f"{seed}/{number}")
    dice.wild = dice.chance(0.35) and not plain
    grid = Grid(dice, f"region{number}")
    scheme = _choose_scheme(dice, grid)
    loop = dice.weighted({"for": 10, "from one": 1, "while": 2, "do": 1, "block": 1, "once": 0.5,
                          "no region": 0.5})
    make = Steps(dice, grid, elements)
    make.add_fields({"in place": 1, "rotate": 3}.get(scheme, 2), as_planes=scheme == "planes")
    hazards = Hazards(make)
    start = _take_turns(scheme, make)

    if scheme == "in place":
        steps = [make.update(make.others[0], make.state[0]),
                 make.update(make.state[0], make.others[0])]
    elif scheme == "branch":
        steps = [make.by_parity()]
    elif grid.style in ("flat", "vla") and dice.chance(0.1):
        steps = [hazards.store_never_made()]
    else:
        steps = [make.update(make.state[1], make.state[0])]

    jumps = ["return", "goto done"] + ["break"] * (loop != "once") + ["continue"] * (
        loop not in ("once", "while"))
    extras = Interference(make, jumps).choices() | {
        make.other_update: 3, make.boundary: 4, make.source: 2, make.probe: 1.5,
        make.reduction: 2, make.indirect: 0.7 * grid.is_linear}
    for _ in range(0 if plain else dice.weighted({0: 3, 1: 4, 2: 3, 3: 1.5, 5: 0.5})):
        steps.insert(dice.choice([len(steps), dice.randint(0, len(steps))]),
                     dice.weighted(extras)())
    steps = start + steps + _hand_over(scheme, make)
    if dice.chance(0.15) and not plain:
        steps.append(dice.weighted(extras)())
    for _ in range(0 if plain else dice.weighted({0: 6, 1: 3, 2: 1})):
        steps.insert(dice.randint(len(start), len(steps)), dice.weighted(hazards.choices())())
    for _ in range(0 if plain else dice.weighted({0: 6, 1: 2, 2: 1})):
        steps.insert(dice.randint(len(start), len(steps)), dice.weighted(Orders(make).choices())())
    forms = Forms(make)
    for _ in range(0 if plain else dice.weighted({0: 7, 1: 2.5, 2: 0.5})):
        steps.insert(dice.randint(len(start), len(steps)), dice.weighted(forms.choices())())
    shapes = Shapes(make)
    if only_shapes:
        steps = [dice.weighted(shapes.choices())() for _ in range(dice.randint(1, 2))]
    elif not plain and dice.chance(0.2):
        steps.insert(dice.randint(len(start), len(steps)), dice.weighted(shapes.choices())())
    addresses = Addresses(make)
    for _ in range(0 if plain else dice.weighted({0: 6, 1: 3, 2: 1})):
        steps.insert(dice.randint(len(start), len(steps)), dice.weighted(addresses.choices())())

    pointers = [grid.name(state.base) for state in make.state] * (scheme in ("swap", "rotate"))
    linkage = dice.weighted({"static ": 3, "": 2, "__attribute__((noinline)) ": 1})
    is_dispatched = dice.chance(0.04)
    if not plain and not only_shapes and dice.chance(0.1):
        steps.append(make.residual())
    if not plain and not only_shapes and dice.chance(0.1):
        steps[len(start):len(start)] = make.intermediate()
    return Region(number, grid, steps, make.results, make.locals, make.prologue, pointers, loop,
                  linkage, is_dispatched=is_dispatched)


def source_file(regions: list[Region]) -> tuple[str, dict[int, int]]:
    """The text of a file to link with the harness, and each line's region."""
    lines = HARNESS.with_suffix(".h").read_text().splitlines() + [""]
    owners = {}
    for region in regions:
        for line in region.lines():
            lines.append(line)
            owners[len(lines)] = region.number
    entries = [f"{{{r.number}, {r.grid.rank}, {r.grid.prefix}}}," for r in regions]
    lines += block("const struct region regions[] =", entries + ["{0}"])
    return "\n".join(lines) + ";\n", owners


def standalone_file(region: Region, comment: str) -> str:
    harness = HARNESS.read_text().replace('#include "harness.h"\n', "")
    return f"/* {comment.replace('*/', '* /')} */\n{source_file([region])[0]}\n{harness}"
