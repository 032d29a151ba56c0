"""Random programs that tempt the splitter to lose a pointer or to bypass a function.

They are the programs of programs.py with more kinds of statement and of allocation.
"""

from programs import Field, Program


class Hazard(Program):
    def __init__(self, seed: int, cxx: bool) -> None:
        super().__init__(seed, cxx)
        self.cast = f"({self.record.name} *)"

    def variable(self, declaration: str) -> str:
        name = self.fresh("x")
        self.top.append(f"OWNED {declaration.format(name)};")
        return name

    def overridable(self, result: str, parameters: str, body: str) -> str:
        """A function that the host of a shared library replaces. Only KEY differs."""
        name = self.fresh("o")
        head = f"NOINLINE {result} {name}({parameters})"
        self.top.append(f"#if PART == 1\n{head};\n#else\n{head} {{ {body} }}\n#endif")
        return name

    # Pointers that travel. Each way sets `to` from `from`.

    def in_array(self) -> str:
        unit, count = self.random.choice([("u8", 8), ("u8", 8), ("u16", 4), ("u32", 2), ("u64", 1)])
        message, spare = f"struct {self.fresh('M')}", self.random.choice([0, 1, 8])
        fields = [f"{unit} payload[{count + spare}];", "int length;", *["void *owner;"] * self.chance(0.3)]
        self.random.shuffle(fields)
        self.top.append(f"{message} {{ {' '.join(fields)} int last; }};")
        at = self.random.choice([0, spare])
        return (f"{message} sent, got; memcpy(sent.payload + {at}, &from, sizeof from); sent.length = {count} + zero;"
                f" for (int i = 0; i < sent.length; i++) got.payload[i] = sent.payload[i + {at}] ^ zero;"
                " memcpy(&to, got.payload, sizeof to);")

    def in_union(self) -> str:
        box = f"struct {self.fresh('B')}"
        self.top.append(f"{box} {{ int tag; union {{ {self.record.name} *p; u8 bytes[8]; size_t word; }} u; int last; }};")
        return f"{box} sent, got; sent.u.p = from; " + self.random.choice([
            "for (u32 i = 0; i < 8 + zero; i++) got.u.bytes[i] = sent.u.bytes[i];",
            "got.u.word = sent.u.word + zero;", "memcpy(&got.u, &sent.u, 8 + zero);"]) + " to = got.u.p;"

    def in_parts(self) -> str:
        cut = self.random.choice(["1", "4", "7", "hide(h, 9)"])
        join = self.function("void", f"{self.record.name} **to, {self.record.name} **from, u32 h",
                             f"int cut = {cut}; memcpy(to, from, cut); memcpy((u8 *)to + cut, (u8 *)from + cut, 8 - cut);")
        return f"{join}(&to, &from, h);"

    def as_distance(self) -> str:
        t = self.record.name
        other, base = self.variable(f"{t} {{}}"), self.fresh("b")
        self.top.append(f"LOCAL {t} *{base};")
        origin = self.random.choice(["0", f"&{other}"])
        if self.chance(0.5):
            measure = self.function("size_t", f"{t} *p, {t} *base", "return (size_t)p - (size_t)base;")
            return (f"h += {measure}(from + zero, from); size_t d = {measure}(from, {origin});"
                    f" to = {self.cast}(d + zero + (size_t){origin});")
        measure = self.function("size_t", f"{t} *p", f"return (size_t)p - (size_t){base};")
        return (f"{base} = zero ? from : {origin}; size_t d = {measure}(from);"
                f" to = {self.cast}(d + zero + (size_t){origin});")

    def in_arguments(self) -> str:
        t = self.record.name
        pick = self.function(f"{t} *", "int count, ...", f"va_list list; va_start(list, count); {t} *p = 0;"
                             f" while (count--) p = va_arg(list, {t} *); va_end(list); return p;")
        return f"to = {pick}(2 + zero, &{self.element()}, from);"

    def as_number(self) -> str:
        return self.random.choice([
            f"size_t bits = 0; for (int i = 0; i < 64; i++) if ((size_t)from >> i & 1) bits |= (size_t)1 << i; to = {self.cast}bits;",
            f'char text[32]; void *read; snprintf(text, 32, "%p", (void *)from); sscanf(text, "%p", &read); to = {self.cast}read;',
            f"to = {self.cast}((((size_t)from << 1) + 1 + zero) >> 1);"])

    def travel(self) -> str:
        way = self.random.choice([self.in_array, self.in_array, self.in_union, self.in_parts, self.as_distance,
                                  self.as_distance, self.in_arguments, self.as_number])
        return (f"{{ {self.record.name} *from = &{self.element()}, *to; {self.touch('(*from)')} {way()}"
                f" {self.touch('(*to)')} {self.touch('(*to)')} }}")

    def wrapped(self) -> str:
        """A length of n * sizeof(T) that wraps around, to a number of bytes that ends inside an element."""
        t, a, outside = self.record.name, self.array(), self.variable(f"{self.record.name} {{}}[{self.length}]")
        if self.linked or self.length < 3:
            return self.plain()
        bytes_of = f"(size_t)opaque(wrapping(sizeof({t}), hide(h, (n - 1) * sizeof({t})))) * sizeof({t})"
        to, source = self.random.choice([(a, f"{a} + 1"), (f"{a} + 1", a), (a, outside), (outside, a)])
        return self.random.choice([f"memset({a} + 1, 0, {bytes_of});", f"memmove({to}, {source}, {bytes_of}); {self.touch(f'{outside}[1]')}"])

    def far_subscript(self) -> str:
        """A subscript whose parts are huge, or a product that wraps around to another member than it seems to name."""
        t, a = self.record.name, self.array()
        members = [each for each in self.record.fields if isinstance(each.type, str) and not each.bits]
        if not members or self.chance(0.6):
            far = self.random.choice(["0", "h", "(size_t)h << 32", "~(size_t)0 / 3 + h"])
            return (f"{{ size_t i = opaque(({far}) + hide(h, n)), j = opaque(-(size_t)({far}));"
                    f" {self.touch(f'{a}[i + j]')} {self.touch(f'{a}[i + j]')} }}")
        member = self.random.choice(members)
        place = f"({self.random.randrange(self.length)} * sizeof({t}) + offsetof({t}, {member.name}))"
        rest = f"({place} - {place} / 8 * 8 / (sizeof({t}) & -sizeof({t})) * (sizeof({t}) & -sizeof({t})))"
        return (f"{{ char *at = (char *){a} + (size_t)opaque(wrapping(sizeof({t}), {place})) * sizeof({t}) + {rest}; {member.type} v;"
                " memcpy(&v, at, sizeof v); h = h * 31 + (u32)v; v = h & 127; memcpy(at, &v, sizeof v); }")

    # Control that leaves and code that is replaced.

    def jump(self) -> str:
        """A callee notes how far it got, and is left by longjmp."""
        t, target = self.record.name, self.variable("jmp_buf {}")
        plain: list[Field] = [m for m in self.record.fields if isinstance(m.type, str)]
        if not plain:
            return self.plain()
        member = self.random.choice(plain)
        stage = member.name + "[0]" * len(member.lengths)
        check = self.function("void", "u32 ok", f"if (!ok) longjmp({target}, 1);")
        work = self.function("void", f"{t} *p, u32 h", f"p->{stage} = 1; {check}(h & 4); p->{stage} = 0;")
        if self.chance(0.3):
            work = self.function("void", f"{t} *p, u32 h", f"{self.touch('(*p)')} {work}(p, h);")
        guard = self.function("u32", f"{t} *p, u32 h", f"if (setjmp({target})) return 1; {work}(p, h); return 0;")
        own, place = self.random.choice([(f"{t} own; memset(&own, 0, sizeof own);", "own"), ("", self.element())])
        return f"{{ {own} {t} *p = &{place}; {self.touch('(*p)')} h += {guard}(p, h); h = h * 3 + (u32)p->{stage}; }}"

    def hook(self) -> str:
        t = self.record.name
        body = f"h += KEY; {self.touch('(*p)')}"
        if self.chance(0.3):
            find = self.overridable(f"{t} *", f"{t} *p, int n, u32 h", "return p + (h + KEY) % n;")
            return f"{{ {t} *p = {find}({self.array()}, n, h); {self.touch('(*p)')} }}"
        return f"h = {self.overridable('u32', f'{t} *p, u32 h', f'{body} return h;')}(&{self.element()}, h);"

    def statement(self) -> str:
        return self.random.choice([self.travel, self.jump, self.hook, self.wrapped, self.far_subscript, self.plain, self.loop,
                                   super().statement])()

    # Allocators. Each gives cleared memory.

    def create(self, name: str, storage: str) -> tuple[str, str]:
        if storage != "heap" or self.chance(0.3):
            return super().create(name, storage)
        t, count, calls = self.record.name, self.variable("size_t {}"), self.variable("u32 {}")
        size = f"sizeof({t})"
        parameters, arguments, made = self.random.choice([
            ("void", "", f"calloc({count}, {size})"),
            ("size_t n", "n", f"calloc(n, {size})"),
            ("int one, const char *why", '1 + zero, "rows"', f"calloc({count} * one + !*why, {size})"),
            ("int one, const int *n", "1, &n", f"calloc(*n * one, {size})"),
            ("double n", "n", f"calloc((size_t)n, {size})"),
            ("size_t size, size_t n", f"{size}, n", "memset(malloc(size * n), 0, size * n)"),
            ("size_t bytes, int spare", f"n * {size}, 3", "calloc(1, bytes + spare)"),
            ("size_t bytes", f"n * {size}", "memset(aligned_alloc(64, (bytes + 63) / 64 * 64), 0, bytes)"),
            ("size_t bytes", f"n * {size}", "memset(realloc(malloc(1), bytes), 0, bytes)"),
            ("int unused, ...", "0, 1.5", f"calloc({count}, {size})"),
        ])
        lead, make = self.random.choice([0, 0, 0, 16]), self.random.choice([self.function, self.function, self.overridable])
        if lead:
            parameters, arguments, made = "size_t bytes", f"n * {size}", f"(u8 *)calloc(1, bytes + {lead}) + {lead}"
        wrapper = make("void *", parameters, f"{calls} += {'KEY' if make == self.overridable else 1}; return {made};")
        if self.chance(0.2) and "&" not in arguments:
            outer = self.function("void", "void **block, int n", f"*block = {wrapper}({arguments});")
            creation = f"void *{name}_; {outer}(&{name}_, n); {t} *{name} = {self.cast}{name}_;"
        else:
            creation = f"{t} *{name} = {self.cast}{wrapper}({arguments});"
        return f"{count} = n; {creation} h += {calls};", f"free((u8 *){name} - {lead});"
