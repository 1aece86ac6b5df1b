"""Runs a scheduled program. Every step is `out += a * b` over strided tables, skipping the zeros of one input."""

import math

import numpy as np

from mutua.core.compiled import any_int, inner, kernel
from mutua.core.types import Array
from mutua.networks.schedule import ANSWERS, ARENA, CELLS, MODEL, OFFSET, STORE, WIDTH, Program

# A step's loops, one per axis: the length, and the strides of out, a and b.
_LENGTH, _OUT, _A, _B = range(4)
BLOCK = 512
_LONG_RUN = 8
# A table whose entries span more than this could underflow in its next product.
SAFE_SPAN = 1e-140


@inner
def _loops(program: Program, step: int, loops: Array) -> int:
    """Merge the axes of a step's three tensors, fastest first, fusing those that are adjacent in all three."""
    tensors, axes, strides, sizes, steps, _ = program
    out, a, b = steps[step, 0], steps[step, 1], steps[step, 2]
    i, j, k = tensors[out, WIDTH] - 1, tensors[a, WIDTH] - 1, tensors[b, WIDTH] - 1
    count = 0
    while i >= 0 or j >= 0 or k >= 0:
        of_out = axes[out, i] if i >= 0 else -1
        of_a = axes[a, j] if j >= 0 else -1
        of_b = axes[b, k] if k >= 0 else -1
        rank = max(of_out, max(of_a, of_b))
        loops[count, _LENGTH] = sizes[rank]
        loops[count, _OUT] = strides[out, i] if of_out == rank else 0
        loops[count, _A] = strides[a, j] if of_a == rank else 0
        loops[count, _B] = strides[b, k] if of_b == rank else 0
        i, j, k = i - (of_out == rank), j - (of_a == rank), k - (of_b == rank)
        adjacent = count > 0
        for role in range(1, 4 if count else 0):
            adjacent &= loops[count, role] == loops[count - 1, role] * loops[count - 1, _LENGTH]
        if adjacent:
            loops[count - 1, _LENGTH] *= sizes[rank]
        else:
            count += 1
    return count


@inner
def _price(loops: Array, count: int, role: int, values: Array, cells: int) -> float:
    """Roughly the time per cell if the input `role` is held still in the innermost loop."""
    still, run = 1.0, 1
    for at in range(count):
        if loops[at, role] == 0:
            still *= loops[at, _LENGTH]
            if loops[at, _OUT] == 1 and loops[at, _A + _B - role] == 1:
                run = loops[at, _LENGTH]
    nonzero = 0
    for probe in range(64):
        nonzero += values[probe * 2654435761 % cells] != 0
    return 3 / min(still, 64.0) + (nonzero + 1) / 64 * (0.2 + 5 / run if run >= _LONG_RUN else 1.0)


@inner
def _multiply(out: Array, a: Array, b: Array, loops: Array, count: int, offsets: Array, logs: bool) -> None:
    """For each nonzero cell of b, add a multiple of a slice of a to a slice of out."""
    run, outer, inside_a, inside_b = 1, 0, 1, 1
    for role in range(3):
        offsets[0, role, 0] = offsets[1, role, 0] = 0
    for at in range(count):
        length, moves_b = loops[at, _LENGTH], int(loops[at, _B] != 0)
        filled = inside_b if moves_b else inside_a
        if not moves_b and loops[at, _OUT] == loops[at, _A] == run == 1 and length >= _LONG_RUN and not logs:
            run = length
            continue
        # As much of the loop as fits goes into a table of offsets. The rest becomes an outer loop.
        room = BLOCK // filled if moves_b else BLOCK // 4 // (filled * run)
        part = length if length <= room else max(room, 1)
        while length % part:
            part -= 1
        for role in range(3):
            for cell in range(filled, filled * part):
                offsets[moves_b, role, cell] = offsets[moves_b, role, cell - filled] + np.uint64(loops[at, 1 + role])
        inside_a, inside_b = (inside_a, filled * part) if moves_b else (filled * part, inside_b)
        if part < length:
            loops[outer, _LENGTH], loops[outer, 4] = length // part, 0
            for role in range(1, 4):
                loops[outer, role] = loops[at, role] * part
            outer += 1

    at_out = at_a = at_b = 0
    while True:
        for i in range(inside_b):
            weight = b[np.uint64(at_b) + offsets[1, 2, i]]
            to, source = np.uint64(at_out) + offsets[1, 0, i], np.uint64(at_a) + offsets[1, 1, i]
            if logs:
                for j in range(inside_a):
                    old, new = out[to + offsets[0, 0, j]], weight + a[source + offsets[0, 1, j]]
                    if new > -math.inf:
                        out[to + offsets[0, 0, j]] = max(old, new) + math.log1p(math.exp(-abs(old - new)))
            elif weight == 0:
                continue
            elif run > 1:
                for j in range(inside_a):
                    first, second = to + offsets[0, 0, j], source + offsets[0, 1, j]
                    for r in range(run):
                        out[first + np.uint64(r)] += weight * a[second + np.uint64(r)]
            else:
                for j in range(inside_a):
                    out[to + offsets[0, 0, j]] += weight * a[source + offsets[0, 1, j]]
        at = 0
        while at < outer:
            loops[at, 4] += 1
            move = 1 if loops[at, 4] < loops[at, _LENGTH] else 1 - loops[at, _LENGTH]
            at_out += move * loops[at, _OUT]
            at_a += move * loops[at, _A]
            at_b += move * loops[at, _B]
            if move == 1:
                break
            loops[at, 4] = 0
            at += 1
        if at == outer:
            return


@inner
def _rescale(cells: Array, logs: bool, leave_logs: bool) -> bool:
    """Make the largest entry 1. Returns whether the smallest is safe from underflow."""
    largest, smallest = -math.inf, math.inf
    for cell in cells:
        largest = max(largest, cell)
        smallest = min(smallest, cell if cell > 0 else math.inf)
    if logs:
        for i in range(len(cells)):
            cells[i] -= largest if largest > -math.inf else 0.0
            if leave_logs:
                cells[i] = math.exp(cells[i])
    elif largest > 0:
        for i in range(len(cells)):
            cells[i] /= largest
    return logs or smallest >= SAFE_SPAN * largest


@kernel
def propagate(
    program: Program,
    first: int,
    model: Array,
    arena: Array,
    answers: Array,
    one: Array,
    loops: Array,
    offsets: Array,
    guard: bool,
    logs: bool,
) -> int:
    """Run steps from `first` for a fraction of a second, and return the next one.

    With `guard`, tables are rescaled, and -1 is returned where one might underflow. The caller then
    starts again with `logs`, which takes the logarithms of `model` and `one`.
    """
    tensors, steps = program.tensors, program.steps
    done = 0.0
    for step in range(first, program.counts[1]):
        if done > 2e8:
            return step
        target, left, right = steps[step, 0], steps[step, 1], steps[step, 2]
        final = tensors[target, STORE] == ANSWERS
        out = (answers if final else arena)[tensors[target, OFFSET] : tensors[target, OFFSET] + tensors[target, CELLS]]
        a = arena if tensors[left, STORE] == ARENA else model if tensors[left, STORE] == MODEL else one
        b = arena if tensors[right, STORE] == ARENA else model if tensors[right, STORE] == MODEL else one
        a, b = a[tensors[left, OFFSET] :], b[tensors[right, OFFSET] :]
        count = _loops(program, step, loops)
        cells = 1.0
        for at in range(count):
            cells *= loops[at, _LENGTH]
        swap = tensors[left, CELLS] < tensors[right, CELLS]
        if cells > 2000:
            price_a = _price(loops, count, any_int(_A), a, min(len(a), tensors[left, CELLS]))
            swap = price_a < _price(loops, count, any_int(_B), b, min(len(b), tensors[right, CELLS]))
        if swap:
            a, b = b, a
            for at in range(count):
                loops[at, _A], loops[at, _B] = loops[at, _B], loops[at, _A]
        for i in range(len(out)):
            out[i] = -math.inf if logs else 0.0
        _multiply(out, a, b, loops, count, offsets, logs)
        if guard and not _rescale(out, logs, final) and not final:
            return -1
        done += cells * (20 if logs else 1)
    return int(program.counts[1])
