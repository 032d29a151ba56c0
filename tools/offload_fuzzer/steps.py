"""The statements of a time step. Each is valid whichever of the others are left out."""

from dataclasses import dataclass, field, replace

from .dice import Dice
from .elements import BYTE, WORD, Element
from .grid import COUNTERS, Field, Grid
from .nests import Lines, Nest, block


@dataclass
class Step:
    lines: Lines
    # If not empty, the lines form a function of this name, and the step is a call.
    function: str = ""
    # The head of an `if` or a loop around the step.
    control: str = ""


@dataclass
class Steps:
    """Makes steps for one region. They may use its locals `t` and `gain`."""

    dice: Dice
    grid: Grid
    elements: dict[Element, float]
    # The current, next and previous state, as far as the scheme has them.
    state: list[Field] = field(default_factory=list)
    others: list[Field] = field(default_factory=list)
    selector: Field | None = None
    may_overlap: bool = False
    # The variables that reductions update, and those of them that are the region's locals.
    results: dict[str, Element] = field(default_factory=dict)
    locals: dict[str, Element] = field(default_factory=dict)
    # Other declarations before the time loop.
    prologue: Lines = field(default_factory=list)
    _functions: int = 0

    def add_fields(self, count: int, as_planes: bool) -> None:
        dice, grid = self.dice, self.grid
        element = dice.weighted(self.elements)
        if as_planes:
            base = grid.add_field("u", element, planes=count)
            self.state = [replace(base, plane=str(plane)) for plane in range(count)]
        else:
            self.may_overlap = count > 1 and grid.is_linear and grid.style != "structs" and (
                dice.rarely(0.35))
            shift = dice.choice([0, 1, 2, 7]) * self.may_overlap
            self.state = [grid.add_field(name, element, spare=shift) for name in "uvw"[:count]]
            if self.may_overlap:
                moved, onto = dice.sample("uv", 2)
                grid.setup.append(f"if (run->overlap) {moved} = {onto} + {shift};")
        for name in "ab"[:dice.randint(count == 1, 2)]:
            other = element if dice.chance(0.7) else dice.weighted(self.elements)
            if grid.style == "structs" and dice.chance(0.7):
                self.others.append(grid.add_member(name, other))
            else:
                self.others.append(grid.add_field(name, other))
        if BYTE in self.elements and dice.chance(0.2):
            self.selector = grid.add_field("id", BYTE)

    def any_field(self) -> Field:
        return self.dice.choice(self.state[:2] + self.others)

    def nest(self, sources: list[Field], fixed: dict[int, str] | None = None) -> Nest:
        return Nest(self.dice, self.grid, sources, self.selector, fixed)

    def finish(self, nest: Nest, may_be_called: bool = True) -> Step:
        step = Step(nest.finish(may_use_openmp=not self.may_overlap))
        return self.maybe_called(step, 0.2 * (may_be_called and bool(nest.dims)))

    def maybe_called(self, step: Step, probability: float) -> Step:
        if self.dice.chance(probability):
            self._functions += 1
            step.function = f"{self.grid.prefix}_nest{self._functions}"
            if self.dice.chance(0.1):
                step.lines = ["#pragma spd region", *block("", step.lines)]
        return step

    def on_fixed_cells(self, step: Step) -> Step:
        if self.grid.least_extent < 3:
            tests = [f"{self.grid.extent(d)} >= 3" for d in range(self.grid.rank)]
            step.control = f"if ({' && '.join(tests)})"
        return step

    def point(self) -> list[str]:
        extents = [self.grid.extent(d) for d in range(self.grid.rank)]
        return [self.dice.choice(["0", "1", f"{n} / 2", f"{n} / 3", f"{n} - 1"]
                                 + [f"t % {n}"] * self.dice.wild) for n in extents]

    def update(self, target: Field, source: Field) -> Step:
        dice = self.dice
        nest = self.nest([source, *self.others, *self.state[2:]])
        nest.written = [target]
        spare = [other for other in self.others if other not in (target, source)]
        if spare and dice.chance(0.2):
            nest.written.append(dice.choice(spare))
        if dice.chance(0.3):
            nest.make.sources.append(target)
        for _ in range(dice.weighted({0: 6, 1: 2, 2: 1})):
            nest.add_temporary(target.element)
        for written in nest.written:
            nest.add_store(written)
        reduces = dice.chance(0.06)
        if reduces:
            self._reduce(nest, target.element, nest.target(target))
        step = self.finish(nest, may_be_called=not reduces)
        if dice.chance(0.06):
            step.control = dice.choice(["if (t % 3 != 1)", "if (t > 1)", "if (gain < 0.75f)",
                                        "for (int again = 0; again < 2; again++)",
                                        "for (int again = 0; again < t % 3; again++)"])
        return step

    def intermediate(self) -> list[Step]:
        """A nest that also stores what it adds to a field, and one that may read that."""
        target = self.any_field()
        work = self.grid.add_field("work", target.element)
        nest = self.nest([self.any_field()])
        nest.written = [target, work]
        nest.body += [f"{nest.target(work)} = {nest.make.value(target.element)};",
                      f"{nest.target(target)} {'+' if target.element.is_real else '^'}= "
                      f"{nest.target(work)};"]
        writer, reader = self.finish(nest), self.copy(target, work)
        reader.control = self.dice.choice(["if (t % 3 == 2)", "if (t == 1)", "if (t < 0)"])
        return [writer, reader]

    def other_update(self) -> Step:
        if self.selector and self.dice.chance(0.2):
            return self.update(self.selector, self.any_field())
        return self.update(self.dice.choice(self.others or self.state), self.any_field())

    def copy(self, target: Field, source: Field) -> Step:
        nest = self.nest([source])
        nest.edge, nest.written = "interior", [target]
        if self.dice.chance(0.5):
            nest.at(source, [-1] * self.grid.rank)
            nest.at(source, [1] * self.grid.rank)
        nest.body.append(f"{nest.target(target)} = {nest.target(source)};")
        return self.finish(nest)

    def boundary(self) -> Step:
        dice, grid, target = self.dice, self.grid, self.any_field()
        d = dice.randrange(grid.rank)
        n = grid.extent(d)
        # Each side's cell, its neighbour, and its periodic image.
        sides = dice.sample([("0", "1", f"{n} - 2"), (f"{n} - 1", f"{n} - 2", "1")],
                            dice.randint(1, 2))
        nest = self.nest([target, *self.others], {d: sides[0][0]})
        nest.written = [target]
        kind = dice.choice(["value", "neighbour", "image", "constant"])

        def cell(subscript: str) -> str:
            return grid.at(target, [subscript if e == d else COUNTERS[e] for e in range(grid.rank)])

        if kind == "value":
            nest.add_store(target)
        else:
            for edge, neighbour, image in sides:
                value = nest.make.coefficient(target.element) if kind == "constant" else cell(
                    neighbour if kind == "neighbour" else image)
                nest.body.append(f"{cell(edge)} = {value};")
        return self.on_fixed_cells(self.finish(nest))

    def source(self) -> Step:
        target = self.any_field()
        element = target.element
        wave = self.grid.add_input("wave", element, "steps + 1")
        operator = self.dice.choice(["=", "+=" if element.is_real else "^="])
        return self.on_fixed_cells(
            Step([f"{self.grid.at(target, self.point())} {operator} {wave}[t];"]))

    def probe(self) -> Step:
        grid, source, point = self.grid, self.any_field(), self.point()
        name = f"trace{len(grid.variables)}"
        if self.dice.chance(0.5):
            trace = grid.add_table(name, source.element, "steps + 1")
            return self.on_fixed_cells(Step([f"{trace}[t] = {grid.at(source, point)};"]))
        d = self.dice.randrange(grid.rank)
        trace, n = grid.add_table(name, source.element, f"(steps + 1) * p{d}"), grid.extent(d)
        point[d] = "q"
        return self.on_fixed_cells(Step([
            "#pragma spd offload", f"for ({grid.index_type} q = 0; q < {n}; q++)",
            f"  {trace}[t * {n} + q] = {grid.at(source, point)};"]))

    def _accumulator(self, nest: Nest, element: Element) -> str:
        """A new local, a variable in the grid's home, or one table entry for each line."""
        grid, name = self.grid, f"r{len(self.grid.variables)}_{len(self.results)}"
        if self.dice.chance(0.15):
            d = self.dice.choice(nest.dims)
            return f"{grid.add_table(name, element, f'p{d}')}[{COUNTERS[d]}]"
        if self.dice.chance(0.25):
            name = grid.add_variable(name, element.name + " {}", "0")
        else:
            self.locals[name] = element
        self.results[name] = element
        return name

    def _reduce(self, nest: Nest, element: Element, value: str) -> str:
        nest.is_parallel = False
        if WORD in self.elements and self.dice.chance(0.1):
            name = self._accumulator(nest, WORD)
            nest.body.append(f"{name} += {nest.make.condition()};")
            return name
        name = self._accumulator(nest, element)
        forms = [f"if ({value} > {name}) {name} = {value};",
                 f"{name} = {name} < {value} ? {name} : {value};"]
        if element.is_real:
            forms += [f"{name} += {value};", f"{name} += {value} * {value};",
                      f"{name} = fmax{element.suffix}(fabs{element.suffix}({value}), {name});"]
        else:
            forms += [f"{name} ^= {value};", f"{name} += ({element.wrapping}){value};"]
        nest.body.append(self.dice.choice(forms))
        return name

    def reduction(self) -> Step:
        return self._reduction(is_residual=False)

    def residual(self) -> Step:
        """It starts anew in every step, so that the runtime may run ahead of it."""
        return self._reduction(is_residual=True)

    def _reduction(self, is_residual: bool) -> Step:
        source = self.any_field()
        nest = self.nest([source, *self.others])
        nest.add_temporary(source.element)
        name = self._reduce(nest, source.element, "x0")
        step = self.finish(nest, may_be_called=False)
        if name in self.results and (is_residual or self.dice.chance(0.5)):
            step.lines.insert(0, f"{name} = 0;")
        if not is_residual and self.dice.chance(0.3):
            step.control = "if (t % 4 == 3)"
        return step

    def indirect(self) -> Step:
        """A gather or a scatter through a list."""
        grid, target, source = self.grid, self.any_field(), self.any_field()
        if "list" not in grid.variables:
            grid.add_variable("entries", "int {}", "cells / 3")
            grid.add_variable("list", "int *{}", "indices(entries, cells)")
        places = [f"{grid.name('list')}[q]", self.dice.choice(["q", f"{grid.name('list')}[q] / 2"])]
        self.dice.shuffle(places)
        value = target.element.convert(grid.at_index(source, places[1]), source.element)
        operator = "-=" if target.element.is_real else "^="
        return Step(["#pragma spd offload"] * self.dice.chance(0.7) + [
            f"for (int q = 0; q < {grid.name('entries')}; q++)",
            f"  {grid.at_index(target, places[0])} {operator} {value};"])

    def by_parity(self) -> Step:
        """One update, written out for even and for odd steps."""
        before, lines = self.dice.getstate(), []
        now, later = self.state
        for head, target, source in (("if (t % 2 == 0)", later, now), ("else", now, later)):
            self.dice.setstate(before)
            lines += block(head, self.update(target, source).lines)
        return Step(lines)
