"""Random programs whose arrays belong to a struct, which goes to the library, to virtual functions and to threads.

They are the programs of programs.py. Some also hand their owner to code that the splitter cannot see. None has a data race.
"""

from programs import Program, Struct

HEADERS = """#include <pthread.h>
#ifdef __cplusplus
#include <functional>
#include <memory>
#include <string>
#include <thread>
#endif"""


class Owned(Program):
    def __init__(self, seed: int, cxx: bool) -> None:
        super().__init__(seed, cxx)
        self.holder = "member"
        self.owner = f"struct {self.prefix}_C"
        self.parameters = f"{self.owner} *c, int n, u32 h"
        self.has_string = cxx and self.chance(0.5)
        self.top.insert(0, HEADERS)

    def unseen(self, parameters: str, body: str) -> str:
        """A function that is called through a volatile pointer."""
        callee, pointer = self.function("u32", parameters, body), self.fresh("v")
        self.top.append(f"static u32 (*volatile {pointer})({parameters}) = {callee};")
        return pointer

    # What is done with the owner's other members.

    def neighbour(self) -> str:
        options = [
            'snprintf(c->name, sizeof c->name, "n%u", h % 1000); h += (u32)strlen(c->name);',
            '{ char text[40]; sprintf(text, "%s/%u", c->name, h & 7); strncpy(c->name, text, 9); h += c->name[1]; }',
            '{ char text[9] = {(char)(65 + h % 9)}; strcpy(c->name, text + zero); h += !strcmp(c->name, "C"); }',
            'c->count = h; h += (u32)rand_r(&c->count) + (u32)strcspn(c->name, "5");',
            "h += __atomic_fetch_add(&c->count, 1, __ATOMIC_RELAXED);",
            f"pthread_mutex_lock(&c->lock); {self.plain()} pthread_mutex_unlock(&c->lock);"]
        options += ['c->label += (char)(65 + h % 9); h += c->label.size() + c->label[0];',
                    'c->label = h & 4 ? "short" : "too long for the buffer inside"; h += atoi(c->label.c_str()) + c->label[3];',
                    ] * 2 * self.has_string
        return self.random.choice(options)

    def leak(self) -> str:
        """The arrays are reached in a way that the splitter must not overlook."""
        c, t, body = self.owner, self.record.name, f"{self.plain()} return h;"
        member = self.random.choice(self.arrays)
        style = self.random.randrange(5)
        if style == 0:
            around = f"{c} *c = ({c} *)(name - offsetof({c}, name));"
            return f"h = {self.unseen('char *name, u32 h', f'{around} {body}')}(c->name, h);"
        if style == 1:
            return (f'{{ char text[32]; void *read; snprintf(text, 32, "%p", (void *)c); sscanf(text, "%p", &read);'
                    f" {{ {c} *c = ({c} *)read; {self.plain()} }} }}")
        if style == 2:
            return f"{{ {t} *p = __atomic_load_n(&c->{member}, __ATOMIC_RELAXED); {self.touch('(*p)')} }}"
        if style == 3:
            seen = self.function("u32", self.parameters, body)
            return f"c->hook = h & 16 ? {seen} : {self.unseen(self.parameters, body)}; h = c->hook(c, n, h);"
        run = self.function("void *", "void *p", f"u32 h = zero; {self.touch(f'(*({t} *)p)')} return p;")
        return (f"{{ pthread_t id; void *p; pthread_create(&id, 0, {run}, c->{member}); pthread_join(id, &p);"
                f" {self.touch(f'(*({t} *)p)')} }}")

    # Ways to run a statement elsewhere.

    def by_pointer(self, body: str) -> str:
        one, other = (self.function("u32", self.parameters, f"{text} return h;") for text in (body, self.plain()))
        if self.chance(0.5):
            return f"c->hook = h & 32 ? {one} : {other}; {self.neighbour()} h = c->hook(c, n, h);"
        table = self.fresh("t")
        self.top.append(f"static u32 (*const {table}[])({self.parameters}) = {{{one}, {other}, {one}}};")
        return f"h = {table}[h % 3](c, n, h);"

    def in_thread(self, body: str) -> str:
        job = f"struct {self.fresh('J')}"
        self.top.append(f"{job} {{ pthread_t id; {self.owner} *c; int n; u32 h; }};")
        run = self.function("void *", "void *given", f"{job} *job = ({job} *)given; {self.owner} *c = job->c;"
                            f" int n = job->n; u32 h = job->h; {body} job->h = h; return 0;")
        return f"{{ {job} job = {{0, c, n, h}}; pthread_create(&job.id, 0, {run}, &job); pthread_join(job.id, 0); h = job.h; }}"

    def in_region(self, body: str) -> str:
        condition = self.random.choice(["", " if(h & 2)"])
        return f'{{ _Pragma("omp parallel num_threads(2){condition}") _Pragma("omp master") {{ {body} }} }}'

    def in_class(self, body: str) -> str:
        base, one, other = (self.fresh("K") for _ in range(3))
        self.top.append(f"struct {base} {{ virtual u32 run(int n, u32 h) = 0; virtual ~{base}() {{}} }};")
        for name, text in ((one, body), (other, self.plain())):
            first = self.fresh("K")
            self.top.append(f"struct {first} {{ {self.random.choice(['', 'virtual void unused() {} long spare;'])} }};"
                            f" struct {name} : {first}, {base} {{ {self.owner} *c; {name}({self.owner} *c) : c(c) {{}}"
                            f" NOINLINE u32 run(int n, u32 h) override {{ {text} return h; }} }};")
        return (f"{{ std::unique_ptr<{base}> k; if (h % 3) k = std::make_unique<{one}>(c);"
                f" else k = std::make_unique<{other}>(c); {self.plain()} h = k->run(n, h); }}")

    def in_lambda(self, body: str) -> str:
        return self.random.choice([
            f"std::thread([&] {{ {body} }}).join();",
            f"std::thread([&h, n]({self.owner} *c) {{ {body} }}, c).join();",
            f"{{ std::function<void()> run = [&] {{ {body} }}; if (h & 1) run = [&] {{ {self.plain()} }}; run(); }}"])

    # The array itself is passed.

    def in_parallel(self) -> str:
        t, a = self.record.name, self.array()
        work = f"u32 h = seed + i; {self.touch('p[i]')} sum += h;"
        if self.chance(0.5):
            return (f'{{ {t} *p = {a}; u32 seed = h, sum = 0; _Pragma("omp parallel for num_threads(2) reduction(+ : sum)'
                    f'{self.random.choice(["", " firstprivate(p)"])}") for (int i = 0; i < n; i++) {{ {work} }} h += sum; }}')
        job = f"struct {self.fresh('J')}"
        self.top.append(f"{job} {{ {t} *p; int from, n; u32 seed, sum; }};")
        run = self.function("void *", "void *given", f"{job} *job = ({job} *)given; {t} *p = job->p; u32 seed = job->seed, sum = 0;"
                            f" for (int i = job->from; i < job->n; i += 2) {{ {work} }} job->sum = sum; return 0;")
        second = self.random.choice([f"{a}, 1, n", f"{a} + 1 + zero, 0, n - 1"])
        return (f"{{ pthread_t ids[2]; {job} jobs[2] = {{{{{a}, 0, n, h}}, {{{second}, h}}}};"
                f" for (u32 k = 0; k < 2 + zero; k++) pthread_create(&ids[k], 0, {run}, &jobs[k]);"
                " for (u32 k = 0; k < 2 + zero; k++) pthread_join(ids[k], 0), h += jobs[k].sum; }")

    def atomically(self) -> str:
        """Threads add to a member at once, and then one thread uses it in each atomic way."""
        member, inside = "", self.record
        while True:
            chosen = self.random.choice(inside.fields)
            if inside.is_packed or chosen.bits:
                return self.in_parallel()
            member += f".{chosen.name}{self.subscripts(chosen)}"
            if not isinstance(chosen.type, Struct):
                break
            inside = chosen.type
        one, order = f"&{self.element()}{member}", self.random.choice(["__ATOMIC_RELAXED", "__ATOMIC_SEQ_CST"])
        use = self.random.choice([f"__atomic_load({one}, &v, {order});", f"__atomic_store({one}, &w, {order});",
                                  f"__atomic_exchange({one}, &w, &v, {order});",
                                  f"__atomic_compare_exchange({one}, &v, &w, 0, {order}, {order});"])
        return (f'{{ _Pragma("omp parallel for num_threads(2)") for (int i = 0; i < 2 * n; i++) {{'
                f' _Pragma("omp atomic") {self.array()}[i % n]{member} += i & 3; }}'
                f" {chosen.type} v = 0, w = h & 127; {use} h = h * 31 + (u32)v; }}")

    def as_argument(self) -> str:
        t, outside = self.record.name, self.fresh("x")
        self.top.append(f"OWNED {t} {outside};")
        run = self.function("void *", "void *p", f"u32 h = zero + 77; {self.touch(f'(*({t} *)p)')} return 0;")
        given = [self.random.choice([self.array(), self.array(), f"&{self.element()}"]), *[f"&{outside}"] * self.chance(0.4)]
        return " ".join(f"{{ pthread_t id; pthread_create(&id, 0, {run}, {p}); pthread_join(id, 0); }}" for p in given)

    def carried(self, depth: int) -> str:
        if self.chance(0.04):
            return self.leak()
        if depth == 0 or self.chance(0.2):
            return self.random.choice([self.neighbour, self.in_parallel, self.atomically, self.as_argument, self.plain,
                                       self.loop, self.walk, self.copy, self.call, *[self.link] * self.linked])()
        ways = [self.by_pointer, self.in_thread, self.in_region, *[self.in_class, self.in_lambda] * self.cxx]
        return self.random.choice(ways)(self.carried(depth - 1))

    def create_owner(self) -> tuple[str, str]:
        c, variable = self.owner, self.fresh("g")
        place = self.random.choice(["stack", "static", "heap"])
        if place == "static":
            self.top.append(f"static {c} {variable};")
            return f"{c} *c = &{variable};", ""
        if place == "stack":
            return f"{c} own = {{}}, *c = &own;", ""
        return (f"{c} *c = new {c}();", "delete c;") if self.cxx else (f"{c} *c = calloc(1, sizeof *c);", "free(c);")

    def declare_owner(self, array_type: str) -> str:
        members = ["char name[24];", "u32 count;", "pthread_mutex_t lock;", f"u32 (*hook)({self.owner} *, int, u32);",
                   *(f"{array_type}{name};" for name in self.arrays), *["std::string label;"] * self.has_string]
        self.random.shuffle(members)
        return f"{self.owner} {{ {' '.join(members)} }};"

    def work(self, arrays: list[str]) -> list[str]:
        body = " ".join(self.carried(self.random.randint(0, 2)) for _ in range(self.random.randint(2, 3)))
        if self.chance(0.5):
            body = f"h = {self.function('u32', self.parameters, f'{body} return h;')}(c, n, h);"
        lines = [f"for (u32 round = 0; round < 4 + zero; round++) {{ {body} h = h * 5 + round; }}"]
        for array in arrays:
            terms = " + ".join(f"(u32){self.scalar(f'{array}[i]', self.record)}" for _ in range(4))
            lines.append(f"for (int i = 0; i < n; i++) h = h * 33 + {terms};")
        return lines

    def text(self) -> str:
        self.top.append(self.declare_owner(f"{self.record.name} *"))
        storage = self.random.choice(["stack", "static", "heap", "heap"] + ["new"] * 2 * self.cxx)
        made = [*(self.create(name, storage) for name in self.arrays), self.create_owner()]
        lines = [f"int n = {self.length}{' + zero' * self.chance(0.5)};", *(make for make, _ in made)]
        lines += [f"c->{name} = {name};" for name in self.arrays]
        return self.finish(lines + self.work(self.arrays) + [free for _, free in made])
