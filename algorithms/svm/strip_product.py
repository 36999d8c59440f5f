"""A sparse row times a strip of a matrix, with the sums held in vector registers.

One-hot columns are mostly zeros, which BLAS would multiply too, and numba would keep the sums in
memory. So this one loop is written in LLVM's vectors, which suit any processor.
"""

from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

_VECTOR_BYTES, _VECTORS = 64, 6  # they fill 6 registers of AVX-512, 12 of AVX2 or 24 of NEON
STRIP_BYTES = _VECTORS * _VECTOR_BYTES


@intrinsic
def strip_product(
    typing_context: Any, out: Any, at: Any, strip: Any, places: Any, factors: Any, span: Any
) -> Any:
    """out[at] = the sum over i in range(*span) of factors[i] * strip[places[i]].

    `out` and `strip` are contiguous, in rows of STRIP_BYTES.
    """

    def build(context: Any, builder: Any, signature: Any, values: Any) -> None:
        def data(number: int) -> Any:
            return context.make_array(signature.args[number])(context, builder, values[number]).data

        size, real = out.dtype.bitwidth // 8, context.get_value_type(out.dtype)
        vector = ir.VectorType(real, _VECTOR_BYTES // size)
        first_lane = ir.VectorType(ir.IntType(32), vector.count)(None)

        def row(number: int, index: Any) -> list[Any]:
            vectors = builder.bitcast(data(number), vector.as_pointer())
            first = builder.gep(vectors, [builder.mul(index, index.type(_VECTORS))])
            return [builder.gep(first, [index.type(each)]) for each in range(_VECTORS)]

        totals = [cgutils.alloca_once_value(builder, vector(None)) for _ in range(_VECTORS)]
        start, stop = cgutils.unpack_tuple(builder, values[5])
        with cgutils.for_range(builder, stop, start=start) as loop:
            place, factor = (builder.load(builder.gep(data(n), [loop.index])) for n in (3, 4))
            spread = builder.insert_element(vector(None), factor, ir.IntType(32)(0))
            spread = builder.shuffle_vector(spread, spread, first_lane)
            for total, source in zip(totals, row(2, place), strict=True):
                term = builder.fmul(spread, builder.load(source, align=size), flags=["contract"])
                builder.store(builder.fadd(builder.load(total), term, flags=["contract"]), total)
        for total, target in zip(totals, row(0, values[1]), strict=True):
            builder.store(builder.load(total), target, align=size)

    whole = types.int64
    return types.void(out, whole, strip, places, factors, types.UniTuple(whole, 2)), build
