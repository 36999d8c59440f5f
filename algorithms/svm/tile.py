"""The innermost loop of a kernel: six rows against one vector of columns at a time.

The distances stay in registers until they have become kernel entries. BLAS would repack its
matrices for each call, multiply the zeros of one-hot columns, and leave the powers to another
pass; numba would keep the sums in memory. So this loop is written in LLVM's vectors, which suit
any processor.
"""

from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

from skewbench.algorithms.svm.exponential import multiply_add, powers_of_two

# A tile's sums fill 6 registers of AVX-512, 12 of AVX2 or 24 of NEON.
TILE_ROWS, VECTOR_BYTES = 6, 64
# The ways to a distance. The first two give the same bits.
PRODUCT, SPARSE_PRODUCT, SQUARED_DIFFERENCES, ABSOLUTE_DIFFERENCES = range(4)


@intrinsic
def kernel_tile(
    typing_context: Any,
    out: Any,
    places: Any,
    points: Any,
    rows: Any,
    features: Any,
    strips: Any,
    tile: Any,
    scale: Any,
) -> Any:
    """out[places[i], j] = 2^(scale * the distance from points[rows[i]] to column j).

    `tile` is the first i, the first j, the end of the js, the way, and how many features it sums.
    `features` lists those for a sparse product, as [tile, term, row of the tile].
    """
    whole = types.UniTuple(types.int64, 5)
    return types.void(out, places, points, rows, features, strips, whole, points.dtype), _build


def _build(context: Any, builder: Any, signature: Any, values: Any) -> None:
    out, places, points, rows, features, strips = (
        context.make_array(kind)(context, builder, value)
        for kind, value in zip(signature.args[:6], values, strict=False)
    )
    first, start, stop, way, n_terms = cgutils.unpack_tuple(builder, values[6])
    emit, index = _Vectors(builder, values[7].type, signature.args[7].bitwidth), first.type
    sources, targets = emit.row_starts(points, rows, first), emit.row_starts(out, places, first)
    width = builder.extract_value(points.shape, 1)
    listed = builder.gep(features.data, [builder.mul(first, width)])
    # Sparse rows read a strip in no order that the processor could foresee. So each tile asks for
    # a share of the next strip.
    ahead = builder.add(
        width, builder.urem(builder.mul(builder.udiv(first, index(TILE_ROWS)), n_terms), width)
    )
    totals = [cgutils.alloca_once(builder, emit.vector) for _ in sources]

    with cgutils.for_range_slice(builder, start, stop, index(emit.vector.count)) as (column, _):
        strip = builder.gep(strips.data, [builder.mul(column, width)])
        for total in totals:
            builder.store(emit.vector(0.0), total)
        for each_way in range(ABSOLUTE_DIFFERENCES + 1):
            is_taken = builder.icmp_signed("==", way, index(each_way))
            with builder.if_then(is_taken), cgutils.for_range(builder, n_terms) as loop:
                own = builder.gep(listed, [builder.mul(loop.index, index(TILE_ROWS))])
                if each_way == SPARSE_PRODUCT:
                    emit.prefetch(strip, builder.add(ahead, loop.index))
                for at, (source, total) in enumerate(zip(sources, totals, strict=True)):
                    feature = loop.index
                    if each_way == SPARSE_PRODUCT:
                        feature = builder.zext(emit.item(own, index(at)), index)
                    left, right = emit.spread(emit.item(source, feature)), emit.load(strip, feature)
                    builder.store(emit.add_term(each_way, left, right, builder.load(total)), total)
        scale = emit.spread(values[7])
        exponents = [builder.fmul(builder.load(total), scale) for total in totals]
        entries = powers_of_two(builder, exponents, emit.bits)
        emit.store(entries, targets, column, builder.sub(stop, column))


class _Vectors:
    """Writes the instructions for vectors of one precision."""

    def __init__(self, builder: Any, real: Any, bits: int) -> None:
        self._builder, self.bits = builder, bits
        self.vector = ir.VectorType(real, 8 * VECTOR_BYTES // bits)

    def item(self, data: Any, at: Any) -> Any:
        return self._builder.load(self._builder.gep(data, [at]))

    def row_starts(self, matrix: Any, rows: Any, first: Any) -> list[Any]:
        """Of a tile's rows. If they run out, the last is repeated."""
        builder, index, starts = self._builder, first.type, []
        last, width = builder.sub(rows.nitems, index(1)), builder.extract_value(matrix.shape, 1)
        for offset in range(TILE_ROWS):
            at = builder.add(first, index(offset))
            row = self.item(rows.data, builder.select(builder.icmp_signed("<", at, last), at, last))
            starts.append(builder.gep(matrix.data, [builder.mul(row, width)]))
        return starts

    def spread(self, value: Any) -> Any:
        first = self._builder.insert_element(self.vector(None), value, ir.IntType(32)(0))
        lanes = ir.VectorType(ir.IntType(32), self.vector.count)(None)
        return self._builder.shuffle_vector(first, first, lanes)

    def _address(self, strip: Any, feature: Any) -> Any:
        return self._builder.gep(self._builder.bitcast(strip, self.vector.as_pointer()), [feature])

    def load(self, strip: Any, feature: Any) -> Any:
        return self._builder.load(self._address(strip, feature), align=self.bits // 8)

    def prefetch(self, strip: Any, feature: Any) -> None:
        """Into the second cache. An address past the array's end does no harm."""
        address = self._builder.bitcast(self._address(strip, feature), cgutils.voidptr_t)
        arguments = [address, *map(ir.IntType(32), (0, 2, 1))]  # a read, its locality, of data
        kind = ir.FunctionType(ir.VoidType(), [each.type for each in arguments])
        function = cgutils.get_or_insert_function(self._builder.module, kind, "llvm.prefetch.p0")
        self._builder.call(function, arguments)

    def add_term(self, way: int, left: Any, right: Any, total: Any) -> Any:
        builder = self._builder
        if way in (PRODUCT, SPARSE_PRODUCT):
            return multiply_add(builder, left, right, total)
        apart = multiply_add(builder, right, self.vector(0.5), left)  # a column holds -2x
        if way == SQUARED_DIFFERENCES:
            return multiply_add(builder, apart, apart, total)
        integers = ir.VectorType(ir.IntType(self.bits), self.vector.count)
        size = builder.and_(builder.bitcast(apart, integers), integers(2 ** (self.bits - 1) - 1))
        return builder.fadd(total, builder.bitcast(size, self.vector))

    def store(self, vectors: list[Any], rows: list[Any], column: Any, room: Any) -> None:
        """Each vector into its row at `column`, but no more than `room` of its entries."""
        builder, size = self._builder, self.bits // 8
        targets = [builder.gep(row, [column]) for row in rows]
        fits = builder.icmp_signed(">=", room, room.type(self.vector.count))
        spare = cgutils.alloca_once(builder, self.vector, len(vectors))
        spares = [builder.gep(spare, [room.type(at)]) for at in range(len(vectors))]
        for vector, target, own in zip(vectors, targets, spares, strict=True):
            place = builder.select(fits, builder.bitcast(target, own.type), own)
            builder.store(vector, place, align=size)
        with builder.if_then(builder.not_(fits), likely=False):
            for target, own in zip(targets, spares, strict=True):
                cgutils.raw_memcpy(builder, target, builder.bitcast(own, target.type), room, size)
