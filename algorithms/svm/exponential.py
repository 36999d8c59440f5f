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


def power_of_two(builder: Any, exponents: Any, bits: int) -> Any:
    """2^round(x) times a polynomial. An x above 0 is taken for rounding error, and gives 1."""
    reals, integers = exponents.type, ir.VectorType(ir.IntType(bits), exponents.type.count)
    for comparison, limit in ((">", reals(float(_LEAST_EXPONENT))), ("<", reals(0.0))):
        is_within = builder.fcmp_ordered(comparison, exponents, limit)
        exponents = builder.select(is_within, exponents, limit)
    mantissa = np.finfo(f"float{bits}").nmant
    # Adding this rounds a float to an integer, and leaves that integer in the low bits.
    rounder = reals(1.5 * 2**mantissa)
    rounded = builder.fadd(exponents, rounder)
    rest = builder.fsub(exponents, builder.fsub(rounded, rounder))
    series, *terms = map(reals, _series(_DEGREE[bits]))
    for term in terms:
        series = multiply_add(builder, series, rest, term)
    whole = builder.shl(builder.bitcast(rounded, integers), integers(mantissa))
    return builder.bitcast(builder.add(builder.bitcast(series, integers), whole), reals)
