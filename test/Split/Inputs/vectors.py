"""Random programs whose arrays are in a std::vector that grows, shrinks and changes its owner.

They are the programs of owners.py, in C++. A vector never has fewer than n elements.
"""

from owners import Owned


class Grown(Owned):
    def __init__(self, seed: int, cxx: bool) -> None:
        super().__init__(seed, cxx)
        # Links would not survive the growth.
        self.linked = False

    def held(self, name: str) -> str:
        return f"c->{name}.data()"

    def leak(self) -> str:
        return f"h = {self.unseen(self.parameters, f'{self.resize()} return h;')}(c, n, h);"

    def resize(self) -> str:
        t, v, other = self.record.name, f"c->{self.random.choice(self.arrays)}", f"c->{self.random.choice(self.arrays)}"
        return self.random.choice([
            f"for (u32 k = h % 5; k--;) {{ {v}.push_back({t}()); {self.touch(f'{v}.back()')} }}",
            f"{v}.push_back({other}[h % n]);",
            f"{v}.emplace_back(); {self.touch(f'{v}.end()[-1]')}",
            f"{v}.resize(n + h % 9);",
            f"{v}.reserve({v}.size() + h % 40);",
            f"{v}.shrink_to_fit();",
            f"if ({v}.size() > n) {v}.pop_back();",
            f"if ({v}.size() > n) {v}.erase({v}.begin() + h % n);",
            f"{v}.insert({v}.begin() + h % n, {t}());",
            f"{v}.swap({other});",
            f"{v} = {other};",
            f"{{ std::vector<{t}> fresh(n + h % 3); fresh[0] = {v}[h % n]; {v} = std::move(fresh); }}",
            f"for ({t} &each : {v}) {{ {self.touch('each')} }}"])

    def carried(self, depth: int) -> str:
        return self.resize() if depth == 0 and self.chance(0.6) else super().carried(depth)

    def text(self) -> str:
        t = self.record.name
        self.top.append(self.declare_owner(f"std::vector<{t}> "))
        make, free = self.create_owner()
        lines = [f"int n = {self.length} + zero;", make]
        lines += [f"for (int i = 0; i < n; i++) c->{name}.push_back({t}());" for name in self.arrays]
        return self.finish([*lines, *self.work([self.held(name) for name in self.arrays]), free])
