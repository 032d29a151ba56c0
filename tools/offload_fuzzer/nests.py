"""Random loop nests. The body is made first, and the loops then keep its accesses in bounds."""

from .dice import Dice
from .elements import Element
from .expressions import Expressions
from .grid import COUNTERS, Field, Grid, shifted

Lines = list[str]


def indent(lines: Lines) -> Lines:
    return [line if line.startswith("#") else "  " + line for line in lines]


def block(head: str, body: Lines) -> Lines:
    return [(head + " {").lstrip(), *indent(body), "}"]


class Nest:
    """Loops over the dimensions that are not in `fixed`, which gives the others' subscripts."""

    def __init__(self, dice: Dice, grid: Grid, sources: list[Field], selector: Field | None,
                 fixed: dict[int, str] | None = None) -> None:
        self.dice, self.grid, self.fixed = dice, grid, fixed or {}
        self.dims = [d for d in range(grid.rank) if d not in self.fixed]
        self.body: Lines = []
        # Fields that are read only at the current cell, unless the dice are wild.
        self.written: list[Field] = []
        self.is_parallel = True
        self.radius = dice.weighted({0: 0.7, 1: 7, 2: 2, 3: 0.3})
        self.edge = dice.weighted({"interior": 12, "clamp": 1.5, "wrap": 1.5, "ladder": 1,
                                   "tested": 0.7, "spill": dice.wild * 2 * grid.is_linear})
        if self.fixed or (self.edge == "spill" and grid.style == "strides"):
            self.edge = "interior"
        if self.edge == "wrap":
            self.radius = min(self.radius, 2)
        # The dimensions in which the edge mode applies. The others keep a margin.
        self._edged = [d for d in self.dims if dice.chance(0.8)]
        self._below, self._above = [0] * grid.rank, [0] * grid.rank
        self._has_centre = grid.is_linear and dice.chance(0.4)
        self._is_whole = False
        self._carries = dice.rarely(0.15)
        self._write_offsets = self._random_offsets() if dice.rarely(0.1) else [0] * grid.rank
        self.make = Expressions(dice, grid, sources, self.tap,
                                {d: COUNTERS[d] for d in self.dims}, selector, [])

    def cover_whole_grid(self) -> None:
        """With a clamped or periodic edge, makes the loops visit every cell."""
        self._edged, self._is_whole = self.dims, True
        self.radius = min(self.radius, 2)

    def _random_offsets(self) -> list[int]:
        moved = self.dims if self.dice.chance(0.25) else self.dice.sample(
            self.dims, min(1, len(self.dims)))
        return [self.dice.randint(-self.radius, self.radius) * (d in moved)
                for d in range(self.grid.rank)]

    def tap(self, field: Field) -> str:
        if field in self.written and not self._carries:
            return self.target(field)
        offsets = self._random_offsets()
        self.is_parallel &= field not in self.written
        if self.edge in ("clamp", "wrap"):
            return self._at_folded(field, offsets)
        if self.edge == "tested":
            return self._at_tested(field, offsets)
        return self.at(field, offsets)

    def target(self, field: Field) -> str:
        return self.at(field, self._write_offsets)

    def at(self, field: Field, offsets: list[int], unchecked: list[int] | None = None) -> str:
        """An access at constant offsets. All but the unchecked dimensions get a margin."""
        self._reach([offset * (d not in (unchecked or [])) for d, offset in enumerate(offsets)])
        if not self._has_centre:
            return self.grid.at(field, self._subscripts(offsets))
        index = "c"
        for d, offset in enumerate(offsets):
            index = shifted(index, offset, self.grid.stride(d))
        return self.grid.at_index(field, index)

    def _reach(self, offsets: list[int]) -> None:
        for d, offset in enumerate(offsets):
            self._below[d] = max(self._below[d], -offset)
            self._above[d] = max(self._above[d], offset)

    def _subscripts(self, offsets: list[int]) -> list[str]:
        return [self.fixed.get(d) or shifted(COUNTERS[d], offset)
                for d, offset in enumerate(offsets)]

    def _inside(self, d: int, offset: int) -> str:
        """Whether a neighbour exists. Also right for unsigned counters."""
        if offset < 0:
            return f"{COUNTERS[d]} >= {-offset}"
        return f"{COUNTERS[d]} + {offset} < {self.grid.extent(d)}"

    def _at_folded(self, field: Field, offsets: list[int]) -> str:
        self._reach([offset * (d not in self._edged) for d, offset in enumerate(offsets)])
        subscripts = self._subscripts(offsets)
        for d in self._edged:
            offset, extent = offsets[d], self.grid.extent(d)
            if not offset:
                continue
            if self.edge == "wrap" and (abs(offset) > 1 or self.dice.chance(0.6)):
                subscripts[d] = f"({subscripts[d]} + {extent}) % {extent}"
            else:
                beyond = "0" if (offset < 0) == (self.edge == "clamp") else f"{extent} - 1"
                subscripts[d] = f"{self._inside(d, offset)} ? {subscripts[d]} : {beyond}"
        return self.grid.at(field, subscripts)

    def _at_tested(self, field: Field, offsets: list[int]) -> str:
        tests = [self._inside(d, offsets[d]) for d in self._edged if offsets[d]]
        access = self.at(field, offsets, self._edged)
        return f"({' && '.join(tests)} ? {access} : ({field.element.name})1)" if tests else access

    def add_temporary(self, element: Element) -> None:
        name = f"x{len(self.make.temporaries)}"
        if self.dims and self.edge == "interior" and self.dice.chance(0.3):
            self._add_convolution(name, element)
        else:
            self.body.append(f"const {element.name} {name} = {self.make.value(element, 1)};")
        self.make.temporaries.append((name, element))

    def _add_convolution(self, name: str, element: Element) -> None:
        """A short inner loop, through a local array."""
        d, field = self.dice.choice(self.dims), self.make.sources[0]
        if field in self.written:
            self.is_parallel = False
        self._reach([int(e == d) for e in range(self.grid.rank)])
        self._reach([-int(e == d) for e in range(self.grid.rank)])
        subscripts = self._subscripts([0] * self.grid.rank)
        subscripts[d] += " + q - 1"
        weights = self.grid.add_input("few", element, "4")
        wide = "" if element.is_real else f"({element.wrapping})"
        self.body += [
            f"{element.name} {name} = 0, {name}_near[3];",
            f"for (int q = 0; q < 3; q++) {name}_near[q] = "
            f"{element.convert(self.grid.at(field, subscripts), field.element)};",
            f"for (int q = 0; q < 3; q++) {name} += {wide}{weights}[q] * {name}_near[2 - q];"]

    def add_store(self, field: Field) -> None:
        dice, element, target = self.dice, field.element, self.target(field)
        operator = dice.choice(["+=", "-="]) if element.is_real else "^="
        store = f"{target} {operator if dice.chance(0.15) else '='} {self.make.value(element)};"
        if dice.chance(0.12):
            store = f"if ({self.make.condition()}) {store}"
            if dice.chance(0.4):
                store += f" else {target} = {self.make.value(element, 1)};"
        self.body.append(store)

    def _margins(self) -> list[tuple[int, int]]:
        margins = list(zip(self._below, self._above))
        if self._is_whole:
            return margins
        if self.edge == "spill":
            # A step in any dimension moves no further than a step in the first.
            return [(sum(self._below), sum(self._above))] + [(0, 0)] * (self.grid.rank - 1)
        if self.dice.chance(0.5):
            # As people write it: the same margin all round.
            widest = max(self._below + self._above)
            margins = [(widest, widest) if self.edge in ("interior", "ladder") else margin
                       for margin in margins]
        return [(below + self.dice.chance(0.08), above + self.dice.chance(0.08))
                for below, above in margins]

    def _head(self, d: int, below: int, above: int, outer: list[int]) -> str:
        dice, counter, extent = self.dice, COUNTERS[d], self.grid.extent(d)
        kind = self.grid.index_type
        first, step = str(below), f"{counter}++"
        if kind == "size_t":
            test = f"{shifted(counter, above)} < {extent}"
        elif dice.rarely(0.06):
            return (f"for ({kind} {counter} = {shifted(extent, -above - 1)}; "
                    f"{counter} >= {below}; {counter}--)")
        elif dice.chance(0.15):
            test = f"{counter} <= {shifted(extent, -above - 1)}"
        else:
            test = f"{counter} < {shifted(extent, -above)}"
        if self._is_whole:
            pass
        elif dice.rarely(0.06):
            step = f"{counter} += 2"
            first += f" + ({COUNTERS[outer[-1]]} + t) % 2" if outer and dice.chance(0.5) else ""
        elif outer and dice.rarely(0.05):
            first += " + " + COUNTERS[outer[-1]]
        elif dice.chance(0.03):
            first += f" + {extent} / 2"
        elif dice.rarely(0.03):
            first += " + t"
        return f"for ({kind} {counter} = {first}; {test}; {step})"

    def _under_ladder(self, margins: list[tuple[int, int]]) -> Lines:
        """The body for a loop over the whole grid, with the margins as a test."""
        tests = [self._inside(d, offset) for d, (below, above) in enumerate(margins)
                 for offset in (-below, above) if offset]
        if not tests:
            return self.body
        if self.dice.chance(0.4):
            return [f"if (!({' && '.join(tests)})) continue;", *self.body]
        here, source = self._subscripts([0] * self.grid.rank), self.make.sources[0]
        edge = [f"{self.grid.at(field, here)} = "
                f"{field.element.convert(self.grid.at(source, here), source.element)};"
                for field in self.written]
        self.is_parallel &= not any(self._write_offsets)
        return block(f"if ({' && '.join(tests)})", self.body) + block("else", edge)

    def finish(self, may_use_openmp: bool = False) -> Lines:
        """The nest with its pragmas, or a block if it has no loops."""
        margins, lines = self._margins(), self.body
        if self.edge == "ladder":
            lines, margins = self._under_ladder(margins), [(0, 0)] * self.grid.rank
        if self._has_centre:
            centre = self.grid.linear_index(self._subscripts([0] * self.grid.rank))
            kind = "int64_t" if self.grid.style == "strides" else self.grid.index_type
            lines = [f"const {kind} c = {centre};", *lines]
        if not self.dims:
            return block("", lines)

        order = list(self.dims)
        if self.dice.rarely(0.1):
            self.dice.shuffle(order)
        heads = [self._head(d, *margins[d], order[:place]) for place, d in enumerate(order)]
        lines = block(heads[-1], lines)
        for head in reversed(heads[:-1]):
            lines = [head, *indent(lines)]
        pragmas = ["#pragma spd offload"]
        # OpenMP wants the counter alone on the left of the test.
        if (may_use_openmp and self.is_parallel and self.edge != "spill"
                and self.grid.index_type != "size_t" and self.dice.chance(0.3)):
            pragmas.insert(self.dice.randint(0, 1), "#pragma omp parallel for")
        return pragmas + lines
