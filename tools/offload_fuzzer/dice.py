"""Random choices."""

import random
from typing import TypeVar

T = TypeVar("T")


class Dice(random.Random):
    """A seeded source of choices. Tame dice never choose what Sluice is likely to refuse."""

    wild = False

    def chance(self, probability: float) -> bool:
        return self.random() < probability

    def rarely(self, probability: float) -> bool:
        return self.wild and self.chance(probability)

    def weighted(self, weights: dict[T, float]) -> T:
        return self.choices(list(weights), list(weights.values()))[0]
