"""Random regions in Fortran. A program takes and prints what harness.c does."""

from .dice import Dice

Lines = list[str]
ARRAYS = "abc"
OFFLOAD = "!$spd offload"
# The runs have these sides and steps. Run 4 has a NaN and an infinity.
TYPES = {"real(8)": 4.0, "real(4)": 3, "integer": 1, "complex(8)": 1}
NAN_AND_INFINITY = ("ishft(run - 5, 22)", "ishft(run + 251, 23)")
MAIN = """program regions
  integer, parameter :: sides(0:7) = [0, 2, 5, 6, 7, 9, 18, 27]
  integer, parameter :: steps(0:7) = [1, 2, 0, 1, 2, 5, 9, 12]
  integer :: given(3), k, run
  character(16) :: word
  given = [8, 1, 0]
  do k = 1, command_argument_count()
    call get_command_argument(k, word)
    read (word, *) given(k)
  end do"""
HASH = """subroutine show(x, count)
  integer :: count
  real(8) :: x(count)
  integer(8) :: hash
  hash = 1
  do k = 1, count
    hash = ieor(ishftc(hash, 7), merge(transfer(x(k), hash), 1_8, x(k) == x(k)))
  end do
  print '(z16)', hash
end subroutine"""
# For each type. In line, these would take as long to compile as the regions.
HELPERS = """subroutine fill{0}(x, count, seed)
  integer :: count, seed
  {1} :: x(count)
  do k = 1, count
    x(k) = mod(k * k + seed * k, 23) / 4.0 - 2
  end do
end subroutine
subroutine show{0}(x, count)
  integer :: count
  {1} :: x(count)
  call show(real(x, 8), count)
end subroutine"""


class Generator:
    """Arrays a, b and c have the bounds low:n in each dimension."""

    def __init__(self, seed: int, number: int) -> None:
        self.number = number
        self.dice = dice = Dice(f"{seed}/fortran {number}")
        self.rank = dice.weighted({1: 1, 2: 4, 3: 1})
        self.low = dice.choice([1, 1, 0, -2])
        self.type = dice.weighted(TYPES)
        self.suffix = list(TYPES).index(self.type)
        self.is_real = self.type.startswith("real")
        self.kind = dice.choice(["allocatable", "pointer", "assumed", "explicit", "component"])
        self.owner = "g%" if self.kind == "component" else ""
        self.counters = "ijk"[:self.rank]

    def array(self) -> str:
        return self.owner + self.dice.choice(ARRAYS)

    def offsets(self) -> list[int]:
        return [self.dice.choice([0, 0, 1, -1]) for _ in self.counters]

    def cell(self, array: str, offsets: list[int]) -> str:
        return f"{array}({','.join(f'{i}{d:+}' for i, d in zip(self.counters, offsets))})"

    def section(self, array: str, offsets: list[int], step: str = "") -> str:
        return f"{array}({','.join(f'{self.low + 1 + d}:n{d - 1:+}{step}' for d in offsets)})"

    def value(self, operands: list[str]) -> str:
        """No greater than its operands by much, so that many steps stay finite."""
        first, *others = operands
        forms = ["{}", "{}", "-{}", "{} * gain"]
        if self.type != "complex(8)":
            # The sign of a NaN is not promised.
            forms += ["abs({})", "max({}, gain)", "sign(gain, merge({0}, gain, {0} == {0}))",
                      "merge({0}, gain, {0} > 1)"]
        if self.is_real:
            forms += ["sqrt(abs({}))", "sin({})**3", "mod({}, gain)", "floor({})",
                      "modulo({}, 4 * gain)", "nint(merge({0}, gain, abs({0}) < 9))"]
        terms = [first] + [f"({self.dice.choice(forms).format(each)})" for each in others]
        return "(" + " &\n + ".join(terms) + f") / {len(terms)}"

    def loops(self, body: Lines, is_parallel: bool, clauses: str = "") -> Lines:
        dice, first = self.dice, self.low + 1
        form = dice.weighted({"do": 5, "concurrent": is_parallel and not clauses,
                              "openmp": 2 * is_parallel, "team": 2 * is_parallel})
        if form == "concurrent":
            ranges = [f"{i} = {first}:n-1" for i in dice.sample(self.counters, self.rank)]
            return [OFFLOAD, f"do concurrent ({', '.join(ranges)})", *body, "end do"]
        lines, ends = [OFFLOAD], ["end do"] * self.rank
        if form != "do":
            construct = "do" if form == "team" else dice.weighted(
                {"parallel do num_threads(2)": 1, "parallel do": 3})
            lines.append(f"!$omp {construct} {clauses} collapse({dice.randint(1, self.rank)}) "
                         + dice.choice(["", "", "schedule(dynamic, 2)", "schedule(static, 3)"]))
        if form == "team":
            lines.insert(0, "!$omp parallel")
            ends.append("!$omp end parallel")
        for counter in reversed(self.counters):
            lines.append(f"do {counter} = " + dice.weighted(
                {f"{first}, n-1": 8, f"n-1, {first}, -1": 1, f"{first}, n-1, 2": 1,
                 f"n-1, {first}, -3": 0.3, f"{first}, n-1, 1 + mod(t, 2)": 0.3}))
        return lines + body + ends

    def stencil(self) -> Lines:
        dice, target, centre = self.dice, self.array(), [0] * self.rank
        reads = [(self.array(), self.offsets()) for _ in range(dice.randint(1, 4))]
        if dice.chance(0.7):
            reads = [(name, centre if name == target else at) for name, at in reads]
        if dice.chance(0.5):
            step = ":2" * dice.chance(0.1)
            value = self.value([self.section(name, at, step) for name, at in reads])
            return [OFFLOAD, f"{self.section(target, centre, step)} = {value}"]
        body = f"{self.cell(target, centre)} = {self.value([self.cell(*each) for each in reads])}"
        if dice.chance(0.15):
            ranges = [f"{i} = {self.low + 1}:n-1" for i in dice.sample(self.counters, self.rank)]
            ranges += [f"abs({self.cell(self.array(), self.offsets())}) > 1"] * dice.chance(0.4)
            return [OFFLOAD, f"forall ({', '.join(ranges)}) {body}"]
        if dice.chance(0.2):
            body = f"if (abs({self.cell(self.array(), centre)}) > 1) {body}"
        return self.loops([body], all(name != target or at == centre for name, at in reads))

    def shifted(self) -> str:
        along = self.dice.randint(1, self.rank)
        # An optimising flang 22 can read the wrong cells if a lower bound is not 1.
        if self.low != 1:
            return self.array()
        return f"cshift({self.array()}, {self.dice.randint(-2, 2)}, {along})"

    def whole(self) -> Lines:
        dice, target = self.dice, self.array()
        operands = [dice.weighted({self.array(): 3, self.shifted(): 1})
                    for _ in range(dice.randint(1, 3))]
        assignment = f"{target} = {dice.choice([self.value(operands), operands[0]])}"
        mask, second = (f"where (abs({self.array()}) > {least})" for least in (1, 0.5))
        other = f"{self.array()} = {dice.choice(['gain', self.value([self.array(), target])])}"
        return [OFFLOAD, dice.weighted({
            assignment: 5, f"{target} = gain": 0.5, f"{mask} {assignment}": 1,
            f"{mask}\n{assignment}\nelsewhere\n{other}\nend where": 1,
            f"{mask}\n{other}\nelse{second}\n{assignment}\n{other}\nend where": 0.5})]

    def edge(self) -> Lines:
        array, along = self.array(), self.dice.randrange(self.rank)

        def plane(index: str) -> str:
            return ",".join(f"{index}:{index}" if d == along else ":" for d in range(self.rank))
        return ["if (n > 3) then", OFFLOAD,
                f"{array}({plane(str(self.low))}) = {array}({plane('n-1')})", "end if"]

    def reduction(self) -> Lines:
        dice, centre = self.dice, [0] * self.rank
        if dice.chance(0.5):
            operand = dice.choice([f"abs({self.array()} - {self.array()})"]
                                  + [self.array()] * self.is_real)
            return [OFFLOAD, f"s = s / 2 + {dice.choice(['sum', 'maxval', 'minval'])}({operand})"]
        body = [f"s = max(s, real(abs({self.cell(self.array(), self.offsets())}), 8))"]
        if dice.chance(0.5):
            body.insert(0, f"{self.cell(self.array(), centre)} = {self.cell(self.array(), centre)}")
        return ["s = 0"] + self.loops(body, False)

    def host(self) -> Lines:
        choices = [["print *, t"], ["if (s > 1000) exit"],
                   [f"if (n > 3) {self.array()}({','.join('2' * self.rank)}) = t"]]
        if self.kind == "pointer":
            choices += [["spare => a; a => b; b => spare"]] * 3
        if self.kind in ("allocatable", "component"):
            a, b = self.owner + "a", self.owner + "b"
            choices += [[f"call move_alloc({x}, {y})"
                         for x, y in ((a, "spare"), (b, a), ("spare", b))]] * 3
        return self.dice.choice(choices)

    def declarations(self) -> tuple[Lines, Lines]:
        """For the region's subroutine, and for its caller."""
        shape = ",".join(":" * self.rank)
        attribute = "pointer" if self.kind == "pointer" else "allocatable"
        stored = f"{self.type}, {attribute}, dimension({shape}) :: a, b, c"
        bounds = {"assumed": f"{self.low}:", "explicit": f"{self.low}:n"}.get(self.kind)
        spare = f"{self.type}, {attribute} :: spare({shape})"
        if self.owner:
            return (["type(grid) :: g", spare],
                    ["type grid", stored, "end type", "type(grid) :: g"])
        if bounds:
            dimensions = ",".join([bounds] * self.rank)
            return [f"{self.type}, dimension({dimensions}) :: a, b, c"], [stored]
        return [stored, spare], [stored]

    def lines(self) -> Lines:
        dice = self.dice
        makers = {self.stencil: 6.0, self.whole: 3, self.edge: 1, self.reduction: 1, self.host: 2}
        steps = [line for _ in range(dice.randint(1, 4)) for line in dice.weighted(makers)()]
        inner, outer = self.declarations()
        names = [self.owner + name for name in ARRAYS]
        passed = "g" if self.owner else ", ".join(names)
        actual = passed
        if self.kind == "assumed" and dice.chance(0.3):
            actual = ", ".join(f"{name}(n:{self.low}:-1{',:' * (self.rank - 1)})" for name in names)
        bounds = ",".join([f"{self.low}:n"] * self.rank)
        lines = [f"subroutine region{self.number}(n, steps, run)", "integer :: steps, run",
                 "real(8) :: s", *outer]
        for seed, name in enumerate(names):
            lines += [f"allocate ({name}({bounds}))",
                      f"call fill{self.suffix}({name}, size({name}), {seed})"]
        if self.is_real:
            # The sign of 0 / 0 would depend on whether the optimiser computes it.
            lines += [f"if (run == 4) {name}({','.join('3' * self.rank)}) = transfer({bits}, 1.0)"
                      for name, bits in zip(names, NAN_AND_INFINITY)]
        gain = 1 if self.type == "integer" else 0.75
        lines += [f"call solve({actual}, s)", "call show([s], 1)"]
        lines += [f"call show{self.suffix}({name}, size({name}))" for name in names]
        lines += ["contains", f"subroutine solve({passed}, s)", *inner, "real(8) :: s",
                  f"{self.type} :: gain", "integer :: i, j, k, t", f"gain = {gain}", "s = 0",
                  "!$spd region", "do t = 1, steps", *steps, "end do", "end subroutine",
                  "end subroutine"]
        return "\n".join(lines).splitlines()


def source_file(seed: int, numbers: list[int]) -> tuple[str, dict[int, int]]:
    """The text of a program, and each line's region."""
    lines: Lines = []
    owners = {}
    for number in numbers:
        for line in Generator(seed, number).lines():
            lines.append(line)
            owners[len(lines)] = number
    lines += [HASH, *(HELPERS.format(*each) for each in enumerate(TYPES)), MAIN]
    for number in numbers:
        lines += [f"do run = 0, merge(given(1) - 1, -1, given(3) <= {number})",
                  f"print '(a,i0,a,i0)', 'region {number} run ', run, ': side ', sides(run)",
                  "flush (6)", f"call region{number}(sides(run), steps(run), run)", "end do"]
    return "\n".join(lines + ["end program\n"]), owners
