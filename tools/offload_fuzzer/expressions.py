"""Random expressions, defined for every input.

Real values grow slowly, so that a few steps do not turn a grid into infinities. Constants have few
bits: the product of two is then exact, and it does not matter how LLVM folds their multiply-add.
"""

from collections.abc import Callable
from dataclasses import dataclass

from .dice import Dice
from .elements import BYTE, Element
from .grid import Field, Grid

WEIGHTS = ["0.375", "0.1875", "0.3125", "0.25", "0.4375", "0.5", "0.15625"]


@dataclass
class Expressions:
    dice: Dice
    grid: Grid
    # The fields that may be read, and how to read one near the current cell.
    sources: list[Field]
    tap: Callable[[Field], str]
    # The loop counters in scope, by dimension.
    counters: dict[int, str]
    # A byte field, for look-ups.
    selector: Field | None
    # Local variables in scope.
    temporaries: list[tuple[str, Element]]

    def value(self, element: Element, depth: int = 2) -> str:
        if depth == 0:
            return self.operand(element)
        return self._real(element, depth) if element.is_real else self._integer(element, depth)

    def operand(self, element: Element) -> str:
        if self.temporaries and self.dice.chance(0.25):
            return element.convert(*self.dice.choice(self.temporaries))
        field = self.sources[0] if self.dice.chance(0.5) else self.dice.choice(self.sources)
        return element.convert(self.tap(field), field.element)

    def condition(self) -> str:
        dice = self.dice
        if self.counters and dice.chance(0.3):
            d = dice.choice(list(self.counters))
            counter = self.counters[d]
            return dice.choice([f"{counter} < {dice.randint(1, 6)}", f"{counter} % 3 == 1",
                                f"2 * {counter} > {self.grid.extent(d)}", f"{counter} != t",
                                f"({' + '.join(self.counters.values())}) % 2"])
        element = dice.choice(self.sources).element
        other = self.operand(element) if dice.chance(0.5) else self.constant(element)
        return f"{self.operand(element)} {dice.choice(['<', '>', '<=', '>=', '!='])} {other}"

    def constant(self, element: Element) -> str:
        if element.is_real:
            return self.dice.choice(WEIGHTS) + element.suffix
        return str(self.dice.randint(1, 100))

    def coefficient(self, element: Element) -> str:
        """A small value that no step of the region computes from the fields."""
        dice, grid = self.dice, self.grid
        kind = dice.weighted({"constant": 8, "scalar": 3, "line": 1.5 * bool(self.counters),
                              "table": 4 * bool(self.selector), "step": 0.7, "varying": 0.5,
                              "counter": 0.5 * bool(self.counters), "memory": 0.5})
        if kind == "scalar":
            return grid.add_input("alpha", element)
        if kind == "line":
            d = dice.choice(list(self.counters))
            line = grid.add_input(f"line{d}", element, f"p{d}")
            return f"{line}[{self.counters[d]}]"
        if kind == "table" and self.selector:
            if dice.chance(0.5):
                table = grid.add_input("table", element, str(1 << BYTE.bits))
                return f"{table}[{self.tap(self.selector)}]"
            table = grid.add_input("few", element, "4")
            return f"{table}[{self.tap(self.selector)} & 3]"
        if kind == "memory":
            return f"{grid.add_input('few', element, '4')}[{dice.randint(0, 3)}]"
        if kind == "step":
            return f"{grid.add_input('wave', element, 'steps + 1')}[t]"
        if kind == "varying":
            return f"({element.name})gain" if element.is_real else f"({element.name})t"
        if kind == "counter":
            counter = f"({element.name}){dice.choice(list(self.counters.values()))}"
            return f"({counter} / 64)" if element.is_real else counter
        return self.constant(element)

    def _real(self, element: Element, depth: int) -> str:
        dice, suffix = self.dice, element.suffix

        def part() -> str:
            return self.value(element, dice.choice([0, 0, depth - 1]))

        def sum_of(term: Callable[[], str], count: int) -> str:
            return "(" + term() + "".join(f" {dice.choice('++-')} {term()}"
                                          for _ in range(count - 1)) + ")"

        def weighted() -> str:
            return f"{self.coefficient(element)} * {part()}"

        kind = dice.weighted({"weighted": 8, "mean": 6, "divide": 1, "select": 1.5, "least": 1,
                              "root": 0.7, "call": 0.7, "fma": 0.3, "libm": 0.3 * dice.wild,
                              "costly": 0.7})
        if kind == "weighted":
            return sum_of(weighted, dice.randint(2, 3))
        if kind == "mean":
            count = dice.randint(2, 5)
            if dice.chance(0.3):
                return f"({sum_of(part, count)} / {count})"
            return f"({self.constant(element)} * {sum_of(part, count)})"
        if kind == "divide":
            return f"({part()} / (1 + fabs{suffix}({part()})))"
        if kind == "select":
            return f"({self.condition()} ? {part()} : -{part()})"
        if kind == "costly":
            divisors = "".join(f" / ({n} + fabs{suffix}({part()}))" for n in (1, 2, 3))
            return f"({self.condition()} && {self.condition()} ? {weighted()}{divisors} : {part()})"
        if kind == "least":
            # fmin and fmax leave the sign of a zero open.
            name = dice.choice(["fmin", "fmax"]) + suffix
            return f"{name}(fabs{suffix}({part()}), fabs{suffix}({part()}))"
        if kind == "root":
            name = dice.choice(["sqrt", "sqrt", "floor", "ceil", "trunc"]) + suffix
            return f"({name}(fabs{suffix}({part()})) - {self.constant(element)} * {part()})"
        if kind == "call":
            return f"blend_{element.name}({part()}, {part()})"
        if kind == "fma":
            return f"fma{suffix}({part()}, {self.constant(element)}, {part()})"
        return f"{dice.choice(['sin', 'tanh'])}{suffix}({part()})"

    def _integer(self, element: Element, depth: int) -> str:
        dice, wide = self.dice, f"({element.wrapping})"

        def part() -> str:
            return self.value(element, dice.choice([0, 0, depth - 1]))

        kind = dice.weighted({"sum": 6, "bits": 3, "scale": 2, "select": 2, "quotient": 0.7,
                              "mean": 4 * (element.bits < 32)})
        if kind == "sum":
            text = (f"{wide}{part()} * {wide}{self.coefficient(element)} "
                    f"{dice.choice('+-')} {wide}{part()}")
        elif kind == "bits":
            text = f"({wide}{part()} << {dice.randint(0, 7)}) {dice.choice('^^|&')} {part()}"
        elif kind == "scale":
            text = f"({part()} {dice.choice(['/ 3', '/ 4', '% 7', '>> 1', '>> 5'])}) ^ {part()}"
        elif kind == "select":
            text = f"{self.condition()} ? {part()} : ~{part()}"
        elif kind == "quotient":
            # A division that runs where the source does not divide traps.
            divisor = self.operand(element)
            text = f"{divisor} > 0 ? {part()} / {divisor} : {part()}"
        else:
            text = f"({part()} + 2 * {part()} + {part()} + 2) / 4"
        return f"({element.name})({text})"
