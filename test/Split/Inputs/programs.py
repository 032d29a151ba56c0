"""Generates random C or C++ programs that are made of little but struct accesses.

Each program is a function that returns a checksum, so that many fit in one file.
The same seed gives the same program. With -DPART=1 and -DPART=2 the text makes two
files: one creates the objects, and the other has the functions that they are passed to.
With -DLIBRARY it makes a shared library, and with -DHOST a program that replaces some
functions that that library exports.
"""

import random
from collections.abc import Callable
from dataclasses import dataclass, field

PRELUDE = """
typedef unsigned char u8; typedef unsigned short u16;
typedef unsigned u32; typedef unsigned long long u64; typedef __SIZE_TYPE__ size_t;
#ifdef __cplusplus
#include <algorithm>
#include <memory>
#include <new>
#include <vector>
#endif
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>
#if HOST
#define KEY 5
#else
#define KEY 3
#endif
#if HOST
#define LOCAL extern
#define OWNED extern
#elif !PART
#define LOCAL static
#define OWNED
#elif PART == 1
#define LOCAL extern
#define OWNED extern
#else
#define LOCAL
#define OWNED
#endif
#define NOINLINE __attribute__((noinline))
static volatile u32 zero;
/* An index that is in range, although the compiler cannot tell. */
static int hide(u32 h, u32 n) { return (int)(h % n + zero); }
static long opaque(long value) { volatile long kept = value; return kept; }
/* A count whose product with size is about bytes, modulo 2 to the 64. No scalar is cut by it. */
static size_t wrapping(size_t size, size_t bytes) {
  size_t even = size & -size, odd = size / even, inverse = odd;
  for (int i = 0; i < 5; i++) inverse *= 2 - odd * inverse;
  return bytes / 8 * 8 / even * inverse;
}
/* Each program has a process of its own, so that one that crashes is told from the rest. */
#define RUN(seed, result) if (!fork()) { alarm(20); printf("%d %u\\n", seed, result); fflush(stdout); _exit(0); } wait(0);
void run_all(void);
void *need(size_t), release(void *);
#if PART != 1
NOINLINE void *need(size_t n) { void *p = malloc(n); if (!p) abort(); return p; }
NOINLINE void release(void *p) { free(p); }
#endif
"""
SCALARS = ["u8", "u16", "u32", "u32", "u64", "float", "double"]


@dataclass
class Field:
    name: str
    type: "str | Struct"
    lengths: list[int] = field(default_factory=list)
    bits: int = 0

    def declaration(self) -> str:
        name = self.type if isinstance(self.type, str) else self.type.name
        suffix = f" : {self.bits}" if self.bits else "".join(f"[{n}]" for n in self.lengths)
        return f"{name} {self.name}{suffix};"


@dataclass
class Struct:
    name: str
    fields: list[Field]
    is_packed: bool = False


class Program:
    """One or two arrays of one struct type, and statements that use them."""

    def __init__(self, seed: int, cxx: bool) -> None:
        self.cxx = cxx
        self.random = random.Random(seed)
        self.prefix = f"p{seed}"
        self.names = 0
        self.top: list[str] = []
        self.linked = self.chance(0.25)
        self.record = self.make_struct(depth=0)
        self.length = self.random.choice([1, 1, 3, 4, 8, 19, 40])
        self.arrays = ["a", "b"][: self.random.choice([1, 1, 2])]
        self.holder = self.random.choice(["local", "local", "global", "member"])

    def chance(self, probability: float) -> bool:
        return self.random.random() < probability

    def fresh(self, stem: str) -> str:
        self.names += 1
        return f"{self.prefix}_{stem}{self.names}"

    # Types

    def make_field(self, name: str, depth: int, inner: Struct | None) -> Field:
        roll = self.random.random()
        scalar = self.random.choice(SCALARS)
        if inner and roll < 0.3:
            return Field(name, inner, self.random.choice([[], [], [2], [5], [2, 3]]))
        if roll < 0.5:
            return Field(name, scalar, self.random.choice([[2], [3], [4], [9], [2, 4]]))
        if roll < 0.56:
            return Field(name, "u32", bits=self.random.randint(1, 20))
        if roll < 0.59 and depth == 0:
            union = Struct(self.fresh("U"), [Field("w", "u32", [2]), Field("c", "u8", [8])])
            self.top.append(f"typedef union {{ u32 w[2]; u8 c[8]; }} {union.name};")
            return Field(name, union)
        return Field(name, scalar)

    def make_struct(self, depth: int) -> Struct:
        inner = self.make_struct(depth + 1) if self.chance([0.6, 0.2, 0][depth]) else None
        count = self.random.randint(2, 3 if depth else 6)
        made = Struct(self.fresh("S"), [self.make_field(f"m{i}", depth, inner) for i in range(count)])
        lines = [each.declaration() for each in made.fields]
        if self.linked and depth == 0:
            lines.insert(self.random.randint(0, count), f"struct {made.name} *next, *other;")
        # Pointers to its members must not be misaligned.
        is_flat = all(isinstance(m.type, str) and not m.lengths for m in made.fields)
        made.is_packed = is_flat and self.chance(0.3)
        packed = "__attribute__((packed)) " * made.is_packed
        self.top.append(f"typedef struct {packed}{made.name} {{ {' '.join(lines)} }} {made.name};")
        return made

    def initializer(self, struct: Struct) -> str:
        def value(member: Field, lengths: list[int]) -> str:
            if lengths:
                given = self.random.randint(1, lengths[0])
                return "{" + ", ".join(value(member, lengths[1:]) for _ in range(given)) + "}"
            if isinstance(member.type, Struct):
                return self.initializer(member.type)
            return str(self.random.randint(0, 1 if member.bits else 200))

        members = struct.fields[:1] if "_U" in struct.name else struct.fields
        return "{" + ", ".join(f".{m.name} = {value(m, m.lengths)}" for m in members) + "}"

    # Expressions

    def index(self, length: int, hidden: float = 0.2) -> str:
        shift = self.random.randint(0, 9)
        if length == 1 or self.chance(0.3):
            return str(self.random.randrange(length))
        if self.chance(hidden):
            bias = self.random.choice([0, 0, 1, -2, 97])
            return f"(hide(h >> {shift}, {length}) + (int)zero + {bias}) - (long){bias}"
        return f"(h >> {shift}) % {length}"

    def subscripts(self, member: Field) -> str:
        return "".join(f"[{self.index(n)}]" for n in member.lengths)

    def scalar(self, place: str, struct: Struct) -> str:
        member = self.random.choice(struct.fields)
        place += f".{member.name}{self.subscripts(member)}"
        return place if isinstance(member.type, str) else self.scalar(place, member.type)

    def array(self) -> str:
        return self.held(self.random.choice(self.arrays))

    def held(self, name: str) -> str:
        return {"local": name, "global": f"{self.prefix}_{name}", "member": f"c->{name}"}[self.holder]

    def element(self) -> str:
        return f"{self.array()}[{self.index(self.length)}]"

    def touch(self, place: str, struct: Struct | None = None) -> str:
        lines = []
        for _ in range(self.random.randint(1, 2)):
            lines.append(f"{self.scalar(place, struct or self.record)} = (h >> 5) & 127;")
            lines.append(f"h = h * 31 + (u32){self.scalar(place, struct or self.record)} + 7;")
        return " ".join(self.random.sample(lines, self.random.randint(1, len(lines))))

    def function(self, result: str, parameters: str, body: str) -> str:
        name = self.fresh("f")
        linkage = "" if self.chance(0.25) and "*" not in result else "LOCAL "
        head = f"{linkage}NOINLINE {result} {name}({parameters})"
        self.top.append(f"#if PART == 1\n{head};\n#elif !HOST\n{head} {{ {body.replace('SELF', name)} }}\n#endif")
        return name

    # Statements

    def plain(self) -> str:
        return self.touch(self.element())

    def loop(self) -> str:
        step = self.random.choice([1, 1, 2])
        return f"for (int i = 0; i < n; i += {step}) {{ {self.touch(f'{self.array()}[i]')} }}"

    def walk(self) -> str:
        t, a, body = self.record.name, self.array(), self.touch("(*p)")
        return self.random.choice([
            f"for ({t} *p = {a}; p < {a} + n; p++) {{ {body} h += (u32)(p - {a}); }}",
            f"for ({t} *p = {a} + n; p != {a};) {{ p--; {body} }}",
            f"for ({t} *p = {a}; p < {a} + n; p += 1 + ((h & 4) && p + 1 < {a} + n)) {{ {body} }}",
        ])

    def choose(self) -> str:
        other = "0" if self.chance(0.2) else f"&{self.element()}"
        return (f"{{ {self.record.name} *p = h & 8 ? &{self.element()} : {other};"
                f" if (p) {{ {self.touch('(*p)')} h += p == &{self.element()}; }} }}")

    def copy(self) -> str:
        t = self.record.name
        return self.random.choice([
            f"{self.element()} = {self.element()};",
            f"{{ {t} *p = &{self.element()}, *q = &{self.element()}, t = *p; *p = *q; *q = t; }}",
            f"{{ {t} t = {self.element()}; {self.touch('t')} {self.element()} = t; }}",
        ])

    def bulk(self) -> str:
        t, a, n = self.record.name, self.array(), self.length
        first, second = self.random.randrange(n), self.random.randrange(n)
        room = n - max(first, second)
        count = self.random.choice([str(room), f"hide(h, {room + 1})"])
        outside = self.fresh("x")
        self.top.append(f"OWNED {t} {outside}[{n}];")
        options = [f"memmove({a} + {first}, {self.array()} + {second}, {count} * sizeof({t}));",
                   f"memset({a} + {first}, {0 if self.linked else 1}, {count} * sizeof({t}));"]
        if not self.linked:
            options += [f"memcpy({outside}, {a}, n * sizeof({t})); {self.touch(f'{outside}[{self.index(n)}]')}"
                        f" memcpy({a} + {first}, {outside} + {second}, {count} * sizeof({t}));"]
        return self.random.choice(options)

    def inner(self) -> str:
        nested = [m for m in self.record.fields if isinstance(m.type, Struct)]
        if not nested:
            return self.plain()
        member = self.random.choice(nested)
        assert isinstance(member.type, Struct)
        twin = self.random.choice([m for m in nested if m.type is member.type])
        one, other = (f"{self.element()}.{m.name}{self.subscripts(m)}" for m in (member, twin))
        if self.chance(0.5):
            return f"{one} = {other};"
        callee = self.function("u32", f"{member.type.name} *p, u32 h", f"{self.touch('(*p)', member.type)} return h;")
        return f"h = {callee}(&{one}, h); h = {callee}(&{other}, h);"

    def member_walk(self) -> str:
        arrays = [m for m in self.record.fields if isinstance(m.type, str) and len(m.lengths) == 1]
        if not arrays:
            return self.plain()
        member = self.random.choice(arrays)
        most = member.lengths[0]
        count = self.random.choice([str(most), f"h % {most}", f"hide(h, {most})"])
        return (f"{{ {member.type} *q = {self.element()}.{member.name}, *end = q + {count};"
                " for (; q != end; q++) { h = h * 3 + (u32)*q; *q = h & 63; } }")

    def as_bytes(self) -> str:
        """Reads members through the bytes of the whole element."""
        t = self.record.name
        members = [m for m in self.record.fields if isinstance(m.type, str) and not m.bits]
        if not members:
            return self.plain()
        one, other = (f"__builtin_offsetof({t}, {self.random.choice(members).name})" for _ in range(2))
        bytes_of = f"((u8 *)&{self.element()})"
        outside = self.fresh("w")
        self.top.append(f"OWNED u8 {outside}[sizeof({t})];")
        width = self.random.choice([2, 4, 8, 16])
        options = [f"h += {bytes_of}[h & 16 ? {one} : {other}];", f"h += {bytes_of}[{one}];"]
        if not self.linked:
            options.append(f"if ({one} + {width} <= sizeof({t})) {{ u8 *q = {bytes_of} + {one};"
                           f" memcpy({outside}, q, {width}); h += {outside}[0] * (1 + zero);"
                           f" memcpy(q, {outside}, {width}); }}")
        return self.random.choice(options)

    def call(self) -> str:
        t, a = self.record.name, self.array()
        style = self.random.randrange(6)
        if style == 0:
            callee = self.function("u32", f"{t} *p, {t} *q, u32 h", f"{self.touch('(*p)')} {self.touch('(*q)')} return h + (p == q);")
            return " ".join(f"h = {callee}(&{self.element()}, &{self.element()}, h);" for _ in range(2))
        if style == 1:
            callee = self.function("u32", f"{t} *p, {t} *end, u32 h",
                                   f"if (p == end) return h; h = SELF(p + 1, end, h); {self.touch('(*p)')} return h;")
            return f"h = {callee}({a}, {a} + n, h);"
        if style == 2:
            callee = self.function("u32", f"{t} v, {t} *p, u32 h", f"{self.touch('(*p)')} {self.touch('v')} return h;")
            return f"{{ {t} *p = &{self.element()}; h = {callee}(*p, p, h); }}"
        if style == 3:
            callee = self.function(t, f"const {t} *p, u32 h", f"{t} v = *p; {self.touch('v')} return v;")
            return f"{self.element()} = {callee}(&{self.element()}, h);"
        if style == 4:
            callee = self.function(f"{t} *", f"{t} *p, int n, u32 h", "return h % 5 ? p + h % n : 0;")
            return f"{{ {t} *p = {callee}({a}, n, h); if (p) {{ {self.touch('(*p)')} h += (u32)(p - {a}); }} }}"
        outside = self.fresh("x")
        self.top.append(f"OWNED {t} {outside};")
        callee = self.function("u32", f"{t} *p, u32 h", f"{self.touch('(*p)')} return h;")
        return f"h = {callee}(&{self.element()}, h); h = {callee}(&{outside}, h);"

    def link(self) -> str:
        step = self.random.choice(["p->next", "h & 2 ? p->next : p->other"])
        return (f"{self.element()}.next = &{self.element()}; {self.element()}.other = &{self.element()};"
                f" {{ {self.record.name} *p = &{self.element()};"
                f" for (int i = 0; i < 3 && p; i++, p = {step}) {{ {self.touch('(*p)')} }} }}")

    def buckets(self) -> str:
        """Chains that start in a table, whose loads LLVM merges with those of the links."""
        t, heads = self.record.name, self.fresh("t")
        self.top.append(f"LOCAL {t} *{heads}[4];")
        find = self.function("u32", "u32 h", f"for ({t} *p = {heads}[h & 3]; p; p = p->next)"
                             f" {{ {self.touch('(*p)')} if (h % 7 == 0) break; }} return h;")
        return (f"memset({heads}, 0, sizeof {heads}); for (int i = 0; i < n; i++) {{ {t} *p = &{self.array()}[i];"
                f" p->next = {heads}[(h >> i % 9) & 3]; {heads}[(h >> i % 9) & 3] = p; }} h = {find}(h);")

    def cursor(self) -> str:
        """A stack in a member, reached by pointer, so that its bounds have to be proved."""
        arrays = [m for m in self.record.fields if isinstance(m.type, str) and len(m.lengths) == 1]
        if not arrays:
            return self.plain()
        member = self.random.choice(arrays)
        return (f"{{ {member.type} *q = {self.element()}.{member.name}; int top = 0; for (u32 i = 0; i < 9 + zero; i++)"
                f" if (h >> i & 3) {{ if (top < {member.lengths[0]}) q[top++] = h & 63; }}"
                " else if (top > 0) h = h * 3 + (u32)q[--top]; }")

    def snapshot(self) -> str:
        t = self.record.name
        return (f"{{ {t} now = {self.element()}, best = now; for (u32 i = 0; i < 5 + zero; i++) {{ {self.touch('now')}"
                f" if (h & 4) best = now; else if (h & 8) now = best; }} h += (u32){self.scalar('best', self.record)}; }}")

    def unwind(self) -> str:
        t = self.record.name
        thrower = self.function(f"{t} &", f"{t} &r, u32 h", f"{self.touch('r')} if (h & 2) throw h; return r;")
        return (f"try {{ struct Guard {{ {t} *p; u32 &h; ~Guard() {{ {self.touch('(*p)')} }} }} guard{{&{self.element()}, h}};"
                f" {t} &r = h & 1 ? {thrower}({self.element()}, h) : {self.element()}; {self.touch('r')} }}"
                f" catch (u32 thrown) {{ h ^= thrown; {self.plain()} }}")

    def algorithm(self) -> str:
        t, a = self.record.name, self.array()
        return self.random.choice([
            f"std::reverse({a}, {a} + n);",
            f"std::fill({a} + h % n, {a} + n, {t}({self.element()}));",
            f"std::copy({a} + 1, {a} + n, {a});",
            f"std::for_each({a}, {a} + n, [&]({t} &r) NOINLINE {{ {self.touch('r')} }});",
            f"h += std::find_if({a}, {a} + n, [h]({t} &r) {{ return (u32){self.scalar('r', self.record)} & 1; }}) - {a};",
        ])

    def statement(self) -> str:
        kinds: list[Callable[[], str]] = [
            self.plain, self.plain, self.loop, self.walk, self.choose, self.copy, self.bulk,
            self.inner, self.member_walk, self.as_bytes, self.call, self.call, self.cursor, self.snapshot]
        kinds += [self.link, self.link, self.link, self.buckets] * self.linked
        return self.random.choice(kinds + [self.unwind, self.algorithm] * 2 * self.cxx)()

    # The whole

    def create(self, name: str, storage: str) -> tuple[str, str]:
        """The statements that make and that release one array."""
        t, n = self.record.name, self.length
        clear = f"memset({name}, 0, n * sizeof({t}));"
        if storage == "stack":
            size = self.random.choice([str(n)] * 4 + ["n"])
            return f"{t} {name}_[{size}], *{name} = {name}_; {clear}", ""
        if storage == "inside":
            return self.create_inside(name)
        if storage == "new":
            return self.create_in_cxx(name)
        if storage == "static":
            rows = self.random.choice([0, 1, min(n, 4)])
            values = ", ".join(self.initializer(self.record) for _ in range(rows))
            variable = self.fresh("g")
            self.top.append(f"static {t} {variable}[{n}]{f' = {{{values}}}' if rows else ''};")
            return f"{t} *{name} = {variable}; {clear * self.linked}", ""
        free = f"{self.random.choice(['free', 'release'])}({name});"
        made = self.random.choice([f"calloc(n, sizeof({t})); if (!{name}) abort();",
                                   f"malloc(n * sizeof({t})); if (!{name}) abort(); {clear}",
                                   f"need(n * sizeof({t})); {clear}"])
        return f"{t} *{name} = ({t} *){made}", free

    def create_inside(self, name: str) -> tuple[str, str]:
        """An array with other data around it, in a struct or in a block of bytes."""
        t, before, after = self.record.name, self.random.choice([2, 4, 6, 26]), self.random.choice([0, 1, 5])
        block, count = f"{name}_", self.random.choice(["n", str(self.length)])
        use = f"h += {block}->before[{self.index(before)}];"
        outer = f"struct {self.fresh('O')}"
        if self.chance(0.4):
            # A heap block is given a struct's type only if its size is large and its own.
            after += self.random.choice([0, self.random.randrange(1024, 2048)])
            self.top.append(f"{outer} {{ u32 before[{before}]; {t} rows[{self.length}]; u32 after[{after + 1}]; }};")
            made = self.random.choice([f"{outer} {block}_ = {{}}, *{block} = &{block}_;",
                                       f"{outer} *{block} = ({outer} *)calloc(1, sizeof({outer}));"])
            return (f"{made} {t} *{name} = {block}->rows; {block}->before[1] = {block}->after[{after}] = h;",
                    f"{use} h += {block}->after[{after}]; {f'free({block});' * ('calloc' in made)}")
        self.top.append(f"{outer} {{ u32 before[{before}]; {t} rows[]; }};")
        size = f"sizeof({outer}) + {count} * sizeof({t}) + {after * 8}"
        gap = self.random.choice(["0", "0", f"8 * hide(h, {after + 1})"])
        return (f"{outer} *{block} = ({outer} *)calloc(1, {size}); {block}->before[1] = h;"
                f" {t} *{name} = ({t} *)((u8 *){block}->rows + {gap});", f"{use} free({block});")

    def create_in_cxx(self, name: str) -> tuple[str, str]:
        t, counted, total = self.record.name, self.fresh("D"), self.fresh("x")
        self.top.append(f"OWNED u32 {total}; struct {counted} : {t} {{ ~{counted}() {{ u32 h = {total};"
                        f" {total} = h * 3 + (u32){self.scalar('(*this)', self.record)}; }} }};")
        view = f"{t} *{name} = {name}_.data();"
        return self.random.choice([
            (f"{t} *{name} = new {t}[n]();", f"delete[] {name};"),
            (f"{counted} *{name}_ = new {counted}[n](); {t} *{name} = {name}_;", f"delete[] {name}_; h += {total};"),
            (f"std::vector<{t}> {name}_(n); {view}", ""),
            (f"std::vector<{t}> {name}_; for (int i = 0; i < n; i++) {{ {name}_.push_back({t}());"
             f" {self.touch(f'{name}_[i]')} }} {view}", ""),
        ])

    def text(self) -> str:
        t = self.record.name
        storages = ["stack", "static", "heap", "heap", "inside"] + ["new"] * 5 * self.cxx
        storage = self.random.choice(storages)
        made = [self.create(name, storage if self.chance(0.8) else self.random.choice(storages))
                for name in self.arrays]
        lines = [f"int n = {self.length}{' + zero' * self.chance(0.5)};", *(make for make, _ in made)]
        context = f"struct {self.prefix}_C"
        if self.holder == "global":
            self.top += [f"LOCAL {t} *{self.prefix}_{name};" for name in self.arrays]
            lines += [f"{self.prefix}_{name} = {name};" for name in self.arrays]
        if self.holder == "member":
            self.top.append(f"{context} {{ int n; {t} {', '.join('*' + name for name in self.arrays)}; }};")
            lines.append(f"{context} context = {{n, {', '.join(self.arrays)}}}, *c = &context;")

        body = " ".join(self.statement() for _ in range(self.random.randint(2, 4)))
        if self.holder == "global":
            body = f"h = {self.function('u32', 'int n, u32 h', f'{body} return h;')}(n, h);"
        if self.holder == "member":
            body = f"h = {self.function('u32', f'{context} *c, int n, u32 h', f'{body} return h;')}(c, n, h);"
        lines.append(f"for (u32 round = 0; round < 9 + zero; round++) {{ {body} h = h * 5 + round; }}")
        for name in self.arrays:
            terms = " + ".join(f"(u32){self.scalar(f'{name}[i]', self.record)}" for _ in range(3))
            lines.append(f"for (int i = 0; i < n; i++) h = h * 33 + {terms};")
        lines += [free for _, free in made]
        return self.finish(lines)

    def finish(self, lines: list[str]) -> str:
        self.top.append(f"#if PART != 2 && !HOST\nstatic NOINLINE u32 {self.prefix}(u32 h) {{\n  "
                        + "\n  ".join(lines) + "\n  return h;\n}\n#endif")
        return "\n".join(self.top)


def struct_programs(seeds: range, cxx: bool, kind: type[Program] = Program) -> str:
    """A file that prints a line for each seed. Every third program runs twice."""
    calls = "".join(f'  RUN({seed}, p{seed}({f"p{seed}(zero)" if seed % 3 == 0 else f"zero + {seed}"}))\n' for seed in seeds)
    programs = "\n\n".join(kind(seed, cxx).text() for seed in seeds)
    return (f"{PRELUDE}\n{programs}\n\n#if HOST\nint main(void) {{ run_all(); }}\n#elif PART != 2\n"
            f"#if LIBRARY\nvoid run_all(void) {{\n#else\nint main(void) {{\n#endif\n{calls}}}\n#endif\n")
