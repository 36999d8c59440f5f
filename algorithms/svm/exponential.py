"""Powers of two in LLVM's vectors; a call to the C library would take them one at a time."""

import math
from functools import cache
from typing import Any

import numpy as np
from llvmlite import ir
from numpy.polynomial import Chebyshev, Polynomial

# Far below rounding error, yet not a slow subnormal in single precision.
_LEAST_EXPONENT = -100
_DEGREE = {32: 6, 64: 10}  # by the bits of a float; each is exact to about the last of them


def multiply_add(builder: Any, one: Any, other: Any, addend: Any) -> Any:
    return builder.fadd(builder.fmul(one, other, flags=["contract"]), addend, flags=["contract"])


@cache
def _series(degree: int) -> list[float]:
    """Of 2^x between -1/2 and 1/2, highest power first."""
    slope = Chebyshev.interpolate(lambda x: np.expm1(x * math.log(2)) / x, degree - 1, [-0.5, 0.5])
    return [*slope.convert(kind=Polynomial).coef[::-1].tolist(), 1.0]


def powers_of_two(builder: Any, vectors: list[Any], bits: int) -> list[Any]:
    """2^round(x) times a polynomial. An x above 0 is taken for rounding error, and gives 1.

    Each step is written for all the vectors before the next, so that they do not wait in line.
    """
    reals = vectors[0].type
    integers, mantissa = (
        ir.VectorType(ir.IntType(bits), reals.count),
        np.finfo(f"f{bits // 8}").nmant,
    )
    for sign, limit in ((">", reals(float(_LEAST_EXPONENT))), ("<", reals(-0.0))):
        vectors = [builder.select(builder.fcmp_ordered(sign, x, limit), x, limit) for x in vectors]
    # Adding this rounds a float to an integer, and leaves that integer in the low bits.
    rounder = reals(1.5 * 2**mantissa)
    rounded = [builder.fadd(x, rounder) for x in vectors]
    wholes = [builder.fsub(each, rounder) for each in rounded]
    rests = list(map(builder.fsub, vectors, wholes, strict=True))
    highest, *terms = map(reals, _series(_DEGREE[bits]))
    sums = [highest] * len(vectors)
    for term in terms:
        sums = [multiply_add(builder, *pair, term) for pair in zip(sums, rests, strict=True)]
    shifts = [builder.shl(builder.bitcast(each, integers), integers(mantissa)) for each in rounded]
    mantissas = [builder.bitcast(each, integers) for each in sums]
    powers = map(builder.add, mantissas, shifts, strict=True)
    return [builder.bitcast(each, reals) for each in powers]
