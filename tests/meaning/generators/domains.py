"""The arguments that built-in functions are given. Each float is exact in 16 bits."""

import random
from collections.abc import Sequence
from dataclasses import dataclass


@dataclass(frozen=True)
class Domain:
    scalar: str
    numbers: Sequence[float]
    # Whether it stays a scalar beside vectors.
    is_single: bool = False

    def draw(self, rng: random.Random, length: int) -> list[float]:
        return [rng.choice(self.numbers)] * length if self.is_single else rng.choices(self.numbers, k=length)


def floats(low: float, high: float, step: float = 1 / 16) -> Domain:
    return Domain("float", [low + step * count for count in range(int((high - low) / step) + 1)])


REAL = floats(-3, 3)
POSITIVE = floats(0.25, 4)
ABOVE_ONE = floats(1.25, 4)
NEGATIVE = floats(-4, -0.25)
UNIT = floats(-0.875, 0.875)
FRACTION = floats(0, 1)
HALVES = floats(-4.5, 4.5, 0.5)
# No whole number of divisors makes a dividend, so no rounding moves a remainder across zero.
DIVIDEND = floats(-7.875, 7.875, 0.25)
DIVISOR = Domain("float", [-2.5, -1.5, 0.75, 2, 3])
HUGE = Domain("float", [-1e20, -7.5, 2.5])
# None is near the middle between two steps of 8 or 16 bits.
NORMAL = Domain("float", [-2, -1, -0.75, 0, 0.25, 0.875, 1, 3])

WORDS = [0, 1, 2, 0x50, 0x8000, 0x12345678, 0x7FFFFFFF, 0x80000001, 0xDEADBEEF, 0xFFFF0000, 0xFFFFFFFF]
WORD = Domain("uint", WORDS)
SIGNED_WORD = Domain("int", [word - (word >> 31 << 32) for word in WORDS])
SMALL = Domain("int", range(-40, 41))
NATURAL = Domain("int", range(1, 41))
NONZERO = Domain("int", [-7, -3, -2, 2, 3, 5])
MAYBE_ZERO = Domain("int", [0, 0, 3, -2])
COUNT = Domain("uint", range(1, 41))
COUNT_OR_ZERO = Domain("uint", [0, 0, 3])
EXPONENT = Domain("int", range(-3, 4))
SHIFT = Domain("uint", range(32))
LONG_SHIFT = Domain("uint", range(24, 70))
BIT = Domain("int", range(17), is_single=True)
UNSIGNED_BIT = Domain("uint", range(17), is_single=True)
FAR_BIT = Domain("uint", range(10, 40), is_single=True)
HALF_BITS = Domain("uint", [0x3C00, 0xC100, 0x3400, 0x4A40])
HALF_PAIRS = Domain("uint", [0x3C00C100, 0x34004A40])
