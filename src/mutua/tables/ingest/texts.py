"""Long columns of text become codes by their 64-bit hashes, which is several times faster than comparing them.

Among a million different texts, two share a hash with a chance of 3 in 100 million.
"""

from typing import Any

import numpy as np

from mutua.core.bits import finished, mixed
from mutua.core.compiled import inner, kernel
from mutua.core.types import Array
from mutua.tables.ingest.raw import Labels

_BATCH = 2**16


@inner
def _word_at(data: Array, start: int) -> Any:
    """The eight bytes from data[start] as a uint64. The compiler makes one read of them."""
    word = np.uint64(0)
    for i in range(8):
        word |= np.uint64(data[np.uint64(start + i)]) << np.uint64(8 * i)
    return word


@inner
def _absorbed(state: Any, word: Any) -> Any:
    """Stirred first, so that a difference in one word cannot be undone by a small one in the next."""
    return mixed(finished(state), word)


@kernel
def _hash_texts(data: Array, offsets: Array, hashes: Array) -> None:
    for row in range(len(hashes)):
        at, end = offsets[row], offsets[row + 1]
        state = np.uint64(end - at)
        while end - at > 24:
            state = _absorbed(state, _word_at(data, at))
            at += 8
        if at + 24 > len(data):
            # Whole words would read past the buffer. A padded copy gives the same ones.
            padded = np.empty(24, np.uint8)
            for i in range(24):
                padded[i] = data[at + i] if at + i < end else 0
            words = _word_at(padded, 0), _word_at(padded, 8), _word_at(padded, 16)
        else:
            words = _word_at(data, at), _word_at(data, at + 8), _word_at(data, at + 16)
        # Always three words, masked: a branch on each text's length would be guessed wrong too often.
        for i in range(3):
            half = np.uint64(4 * min(max(end - at - 8 * i, 0), 8))
            state = _absorbed(state, words[i] & ~(~np.uint64(0) << half << half))
        hashes[row] = state


@kernel
def _number(hashes: Array, first_row: int, slots: Array, known: Array, firsts: Array, count: int, codes: Array) -> int:
    """Give each hash the number of its first appearance. `slots` is an open hash table of those numbers, plus 1."""
    mask = np.uint64(len(slots) - 1)
    for row in range(len(hashes)):
        slot = (finished(hashes[row]) >> np.uint64(32)) & mask
        while slots[slot] and known[np.uint64(slots[slot] - 1)] != hashes[row]:
            slot = (slot + np.uint64(1)) & mask
        if not slots[slot]:
            known[count], firsts[count] = hashes[row], first_row + row
            count += 1
            slots[slot] = count
        codes[row] = slots[slot] - 1
    return count


class _Numbering:
    """Codes for a column whose hashes arrive in batches."""

    def __init__(self, rows: int) -> None:
        self.known, self.firsts = np.empty(rows, np.uint64), np.empty(rows, np.int64)
        self.slots, self.count, self.done = np.zeros(0, np.int32), 0, 0
        self.codes: Array = np.empty(rows, np.uint8)

    def add(self, hashes: Array) -> None:
        if len(self.slots) < 2 * (self.count + len(hashes)):
            self.slots = np.zeros(1 << (4 * (self.count + len(hashes))).bit_length(), np.int32)
            again = self.known[: self.count].copy()
            _number(again, 0, self.slots, self.known, np.empty(self.count, np.int64), 0, np.empty(self.count, np.int32))
        codes = np.empty(len(hashes), np.int32)
        self.count = _number(hashes, self.done, self.slots, self.known, self.firsts, self.count, codes)
        if self.count > 256:
            self.codes = self.codes.astype(np.int32, copy=False)
        self.codes[self.done : self.done + len(hashes)] = codes
        self.done += len(hashes)

    def add_texts(self, data: Any, offsets: Array, absent: Array | None = None) -> None:
        data = np.frombuffer(data, np.uint8)
        data.flags.writeable = False
        for first in range(0, len(offsets) - 1, _BATCH):
            bounds = offsets[first : first + _BATCH + 1].astype(np.int64)
            hashes = np.empty(len(bounds) - 1, np.uint64)
            _hash_texts(data, bounds, hashes)
            if absent is not None:
                hashes[absent[first : first + _BATCH]] = 0
            self.add(hashes)


def labels_of_numpy(texts: Array) -> Labels:
    numbering, texts = _Numbering(len(texts)), np.ascontiguousarray(texts)
    numbering.add_texts(texts, np.arange(len(texts) + 1) * texts.itemsize)
    return Labels(numbering.codes, texts[numbering.firsts[: numbering.count]].tolist())


def labels_of_arrow(texts: Any) -> Labels:
    """A pyarrow ChunkedArray of string or large_string."""
    numbering = _Numbering(len(texts))
    for chunk in filter(len, texts.chunks):
        _, offsets, data = chunk.buffers()
        bounds = np.frombuffer(offsets, np.int32 if texts.type == "string" else np.int64, chunk.offset + len(chunk) + 1)
        absent = chunk.is_null().to_numpy(zero_copy_only=False) if chunk.null_count else None
        numbering.add_texts(data or b"", bounds[chunk.offset :], absent)
    firsts = numbering.firsts[: numbering.count]
    labels = [texts[row].as_py() for row in firsts.tolist()] if len(firsts) < 500 else texts.take(firsts).to_pylist()
    return Labels(numbering.codes, [label or "" for label in labels])


def labels_of_polars(texts: Any) -> Labels:
    numbering = _Numbering(len(texts))
    for first in range(0, len(texts), 4 * _BATCH):
        numbering.add(texts.slice(first, 4 * _BATCH).hash().to_numpy(writable=True))
    return Labels(numbering.codes, texts.gather(numbering.firsts[: numbering.count]).fill_null("").to_list())
