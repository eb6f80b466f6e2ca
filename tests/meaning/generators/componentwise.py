"""Built-in functions and operators that work on each component by itself, as the specifications define them."""

import math
import operator
import struct
from collections.abc import Callable
from dataclasses import dataclass

from . import domains as d


@dataclass
class Function:
    # By language, or else by family, or else under "". `{F}`, `{I}` and `{U}` are vector types, and `{0}` an argument.
    # A bare name is called with all the arguments.
    spellings: dict[str, str]
    arguments: list[d.Domain]
    meaning: Callable[..., float]
    # The result's scalar type, if it is not the first argument's.
    result: str = ""
    # WGSL refuses as a constant what it defines at run time.
    needs_run_time: bool = False


def named(everywhere: str = "", **by_language: str) -> dict[str, str]:
    return {"": everywhere} | {language.replace("_", "-"): text for language, text in by_language.items()}


def signed(word: int, bits: int = 32) -> int:
    word &= (1 << bits) - 1
    return word - (word >> (bits - 1) << bits)


def clamp(x: float, low: float, high: float) -> float:
    return min(max(x, low), high)


def smoothstep(low: float, high: float, x: float) -> float:
    t = clamp((x - low) / (high - low), 0, 1)
    return t * t * (3 - 2 * t)


def sign(x: float) -> int:
    return (x > 0) - (x < 0)


def highest_bit(x: int) -> int:
    """Of a negative number, the highest that is 0."""
    return (~x if x < 0 else x).bit_length() - 1


def lowest_bit(x: int) -> int:
    return (x & -x).bit_length() - 1


def extract(x: int, offset: int, count: int) -> int:
    return (x >> offset) & ((1 << count) - 1)


def extract_signed(x: int, offset: int, count: int) -> int:
    return signed(x >> offset, count) if count else 0


def insert(x: int, new: int, offset: int, count: int) -> int:
    mask = ((1 << count) - 1) << offset
    return x & ~mask | (new << offset) & mask


def half_bits(x: float) -> int:
    return int.from_bytes(struct.pack("<e", x), "little")


def from_half(bits: int) -> float:
    return float(struct.unpack("<e", (bits & 0xFFFF).to_bytes(2, "little"))[0])


LESS = named(
    glsl="mix({2}, {3}, {B}(step({1}, {0})))",
    hlsl="select({0} < {1}, {2}, {3})",
    hlsl_glslang="({0} < {1} ? {2} : {3})",
    wgsl="select({3}, {2}, {0} < {1})",
)

FLOATS = [
    *(Function(named(name), [d.REAL], getattr(math, name)) for name in "sin cos atan sinh cosh tanh exp exp2".split()),
    *(Function(named(name), [d.REAL], getattr(math, name)) for name in "floor ceil trunc radians degrees".split()),
    *(Function(named(name), [d.UNIT], getattr(math, name)) for name in "tan asin acos".split()),
    *(Function(named(name), [d.POSITIVE], getattr(math, name)) for name in "log log2 sqrt".split()),
    Function(named(glsl="asinh", wgsl="asinh", slang="asinh"), [d.REAL], math.asinh),
    Function(named(glsl="acosh", wgsl="acosh", slang="acosh"), [d.ABOVE_ONE], math.acosh),
    Function(named(glsl="atanh", wgsl="atanh", slang="atanh"), [d.UNIT], math.atanh),
    Function(named(hlsl="log10"), [d.POSITIVE], math.log10),
    Function(named(hlsl="rcp"), [d.DIVISOR], lambda x: 1 / x),
    Function(named("atan2", glsl="atan"), [d.DIVIDEND, d.DIVISOR], math.atan2),
    Function(named("pow"), [d.POSITIVE, d.REAL], math.pow),
    Function(named(glsl="inversesqrt", hlsl="rsqrt", wgsl="inverseSqrt"), [d.POSITIVE], lambda x: x**-0.5),
    Function(named("abs"), [d.REAL], abs),
    Function(named("sign", hlsl="{F}(sign({0}))"), [d.HALVES], sign),
    Function(named("fract", hlsl="frac"), [d.REAL], lambda x: x - math.floor(x)),
    Function(named("round", glsl="roundEven"), [d.HALVES], round),
    Function(named("min"), [d.REAL, d.REAL], min),
    Function(named("max"), [d.REAL, d.REAL], max),
    Function(named("clamp"), [d.REAL, d.NEGATIVE, d.POSITIVE], clamp),
    Function(named(hlsl="saturate", wgsl="saturate"), [d.REAL], lambda x: clamp(x, 0, 1)),
    Function(named("mix", hlsl="lerp"), [d.REAL, d.REAL, d.FRACTION], lambda a, b, t: a + (b - a) * t),
    Function(named("step"), [d.HALVES, d.HALVES], lambda edge, x: float(x >= edge)),
    Function(named("smoothstep"), [d.NEGATIVE, d.POSITIVE, d.REAL], smoothstep),
    Function(named("fma", hlsl="mad"), [d.REAL] * 3, lambda a, b, c: a * b + c),
    Function(named(glsl="mod"), [d.DIVIDEND, d.DIVISOR], operator.mod),
    Function(named(hlsl="fmod"), [d.DIVIDEND, d.DIVISOR], math.fmod),
    Function(named(hlsl="({0} % {1})", wgsl="({0} % {1})"), [d.DIVIDEND, d.DIVISOR], math.fmod),
    Function(named("ldexp", hlsl="ldexp({0}, {F}({1}))"), [d.REAL, d.EXPONENT], math.ldexp),
    Function(LESS, [d.HALVES, d.HALVES, d.REAL, d.REAL], lambda a, b, yes, no: yes if a < b else no),
    Function(named("{I}({0})"), [d.DIVIDEND], math.trunc, "int"),
    Function(named("{U}({0})"), [d.POSITIVE], math.trunc, "uint"),
    Function(named(wgsl="{I}({0})"), [d.HUGE], lambda x: max(math.trunc(x), -(2**31)), "int", needs_run_time=True),
    Function(named(wgsl="{U}({0})"), [d.DIVIDEND], lambda x: max(math.trunc(x), 0), "uint", needs_run_time=True),
    # WGSL lets it round either way, so the nearest value is also the one towards zero.
    Function(named(wgsl="(quantizeToF16({0} + 600.125) - 600.0)"), [d.HALVES], float),
    Function(named(hlsl="f32tof16"), [d.REAL], half_bits, "uint"),
    Function(named(hlsl="f16tof32"), [d.HALF_BITS], from_half, "float"),
]

INTEGERS = [
    Function(named("abs"), [d.SMALL], abs),
    Function(named("sign"), [d.SMALL], sign),
    *(Function(named("min"), [domain] * 2, min) for domain in (d.WORD, d.SIGNED_WORD)),
    *(Function(named("max"), [domain] * 2, max) for domain in (d.WORD, d.SIGNED_WORD)),
    Function(named("clamp({0}, -{1}, {1})"), [d.SMALL, d.NATURAL], lambda x, bound: clamp(x, -bound, bound)),
    Function(named("{F}({0})"), [d.WORD], float, "float"),
    Function(named("({0} * {1})"), [d.WORD, d.WORD], operator.mul, needs_run_time=True),
    Function(named("({0} / {1})"), [d.SMALL, d.NONZERO], lambda a, b: math.trunc(a / b)),
    Function(named("({0} % {1})"), [d.WORD, d.COUNT], operator.mod),
    Function(named("({0} % {1})"), [d.NATURAL, d.NATURAL], operator.mod),
    Function(named(hlsl="({0} % {1})", wgsl="({0} % {1})"), [d.SMALL, d.NONZERO], math.fmod),
    Function(named(wgsl="({0} / {1})"), [d.SMALL, d.MAYBE_ZERO], lambda a, b: int(a / (b or 1)), needs_run_time=True),
    Function(named(wgsl="({0} % {1})"), [d.WORD, d.COUNT_OR_ZERO], lambda a, b: a % (b or 1), needs_run_time=True),
    Function(named("({0} >> {1})"), [d.SIGNED_WORD, d.SHIFT], operator.rshift),
    Function(named("({0} << {1})"), [d.WORD, d.SHIFT], operator.lshift, needs_run_time=True),
    Function(
        named(hlsl="({0} >> {1})", wgsl="({0} >> {1})", slang=""),
        [d.WORD, d.LONG_SHIFT],
        lambda x, count: x >> count % 32,
        needs_run_time=True,
    ),
    Function(named(glsl="{U}(bitCount({0}))", hlsl="countbits", wgsl="countOneBits"), [d.WORD], int.bit_count),
    Function(
        named(glsl="bitfieldReverse", hlsl="reversebits", wgsl="reverseBits"),
        [d.WORD],
        lambda x: int(f"{x:032b}"[::-1], 2),
    ),
    Function(named(glsl="{U}(findMSB({0}))", hlsl="firstbithigh", wgsl="firstLeadingBit"), [d.WORD], highest_bit),
    Function(named(glsl="findMSB", hlsl="{I}(firstbithigh({0}))", wgsl="firstLeadingBit"), [d.SMALL], highest_bit),
    Function(named(glsl="{U}(findLSB({0}))", hlsl="firstbitlow", wgsl="firstTrailingBit"), [d.WORD], lowest_bit),
    Function(named(wgsl="countLeadingZeros"), [d.WORD], lambda x: 32 - x.bit_length()),
    Function(named(wgsl="countLeadingZeros"), [d.SMALL], lambda x: 0 if x < 0 else 32 - x.bit_length()),
    Function(named(wgsl="countTrailingZeros"), [d.WORD], lambda x: lowest_bit(x) if x else 32),
    Function(named(glsl="bitfieldExtract"), [d.WORD, d.BIT, d.BIT], extract),
    Function(named(glsl="bitfieldExtract"), [d.SIGNED_WORD, d.BIT, d.BIT], extract_signed),
    Function(named(glsl="bitfieldInsert"), [d.WORD, d.WORD, d.BIT, d.BIT], insert),
    Function(named(wgsl="extractBits"), [d.SIGNED_WORD, d.UNSIGNED_BIT, d.UNSIGNED_BIT], extract_signed),
    Function(named(wgsl="extractBits"), [d.WORD, d.FAR_BIT, d.FAR_BIT], extract, needs_run_time=True),
    Function(named(wgsl="insertBits"), [d.WORD, d.WORD, d.FAR_BIT, d.FAR_BIT], insert, needs_run_time=True),
]
