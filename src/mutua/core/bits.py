"""Operations on 64-bit words, for kernels. They are written as idioms that the compiler turns into one instruction."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from mutua.core.compiled import inner
from mutua.core.types import Array

_ONE = np.uint64(1)
_PAIRS, _NIBBLES = np.uint64(0x5555555555555555), np.uint64(0x3333333333333333)
_BYTES, _EACH_BYTE = np.uint64(0x0F0F0F0F0F0F0F0F), np.uint64(0x0101010101010101)
# 2**64 over the golden ratio: the multiplier of Fibonacci hashing.
_GOLDEN = np.uint64(0x9E3779B97F4A7C15)


@inner
def popcount(word: Any) -> int:
    """How many bits of a uint64 are set."""
    word = word - ((word >> _ONE) & _PAIRS)
    word = (word & _NIBBLES) + ((word >> np.uint64(2)) & _NIBBLES)
    word = (word + (word >> np.uint64(4))) & _BYTES
    return np.int64((word * _EACH_BYTE) >> np.uint64(56))  # type: ignore[return-value]


@inner
def lowest_bit(word: Any) -> int:
    """The position of the lowest set bit of a uint64."""
    return popcount(~word & (word - _ONE))


@inner
def mixed(state: Any, word: Any) -> Any:
    """A hash of `state` followed by `word`. Both are uint64: scalars in a kernel, or arrays outside one."""
    state = (state ^ word) * _GOLDEN + _GOLDEN
    return state ^ (state >> np.uint64(29))


@inner
def finished(state: Any) -> Any:
    """A hash whose high bits depend on all of `state`."""
    return state * _GOLDEN


def hashed(lines: Sequence[Array]) -> Array:
    """A number for each row that looks random, yet depends only on what the row holds."""
    keys = np.zeros(len(lines[0]), np.uint64)
    for line in lines:
        keys = mixed(keys, line.astype(np.uint64))
    return np.asarray(finished(keys))


def bits_of(values: Array) -> Array:
    """The same word for equal numbers: one zero, and one gap."""
    return np.where(np.isnan(values), np.nan, values.astype(np.float64) + 0.0).view(np.uint64)
