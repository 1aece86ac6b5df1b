"""Single machine instructions that numba does not expose. LLVM lowers each one for any processor."""

import sys
from typing import Any

from llvmlite import ir
from numba import types
from numba.extending import intrinsic


def _popcount(_typing: Any, word: Any) -> Any:
    """How many bits of a uint64 are set."""
    return types.int64(types.uint64), lambda _context, builder, _signature, args: builder.ctpop(args[0])


def _lowest_bit(_typing: Any, word: Any) -> Any:
    """The position of the lowest set bit of a uint64."""

    def generate(_context: Any, builder: Any, _signature: Any, args: Any) -> Any:
        return builder.cttz(args[0], ir.Constant(ir.IntType(1), 0))

    return types.int64(types.uint64), generate


def _float_from_bits(_typing: Any, bits: Any) -> Any:
    def generate(_context: Any, builder: Any, _signature: Any, args: Any) -> Any:
        return builder.bitcast(args[0], ir.DoubleType())

    return types.float64(types.int64), generate


def _match_64(_typing: Any, codes: Any, start: Any, state: Any) -> Any:
    """A uint64 whose bit i says whether codes[start + i] == state, for contiguous uint8 codes."""

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        data = context.make_array(signature.args[0])(context, builder, args[0]).data
        lanes = ir.VectorType(ir.IntType(8), 64)
        block = builder.load(builder.bitcast(builder.gep(data, [args[1]]), lanes.as_pointer()), align=1)
        first = builder.insert_element(lanes(ir.Undefined), args[2], ir.IntType(32)(0))
        every = builder.shuffle_vector(first, first, ir.VectorType(ir.IntType(32), 64)(None))
        return builder.bitcast(builder.icmp_unsigned("==", block, every), ir.IntType(64))

    return types.uint64(codes, types.int64, types.uint8), generate


def _word_at(_typing: Any, data: Any, start: Any) -> Any:
    """The eight bytes from data[start] as a little-endian uint64, for contiguous uint8 data."""

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        first = builder.gep(context.make_array(signature.args[0])(context, builder, args[0]).data, [args[1]])
        word = builder.load(builder.bitcast(first, ir.IntType(64).as_pointer()), align=1)
        return word if sys.byteorder == "little" else builder.bswap(word)

    return types.uint64(data, types.int64), generate


word_at = intrinsic(_word_at)
popcount = intrinsic(_popcount)
lowest_bit = intrinsic(_lowest_bit)
float_from_bits = intrinsic(_float_from_bits)
match_64 = intrinsic(_match_64)
