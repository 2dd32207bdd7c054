"""Array steps that the readers share, so that none of them handles a large sheet cell by cell."""

import os
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from itertools import chain, islice
from typing import Any

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

Ints = NDArray[np.integer[Any]]
Mask = NDArray[np.bool_]
Floats = NDArray[np.float64]

# Large enough that array calls outweigh the Python between them, small enough to keep memory flat.
PIECE_BYTES = 3 << 19
THREADS = min(os.process_cpu_count() or 1, 4)


def to_arrow(values: NDArray[Any], valid: Mask | None = None) -> pa.Array:
    """Numbers as an Arrow array over the same memory. `pa.array` does it too, at many times the cost of a call."""
    bitmap = None if valid is None else pa.py_buffer(np.packbits(valid, bitorder="little"))
    buffers = [bitmap, pa.py_buffer(np.ascontiguousarray(values))]
    return pa.Array.from_buffers(pa.from_numpy_dtype(values.dtype), len(values), buffers)


def to_mask(flags: pa.Array) -> Mask:
    """Arrow booleans without nulls, for NumPy."""
    return np.asarray(flags.to_numpy(zero_copy_only=False))


def strings(data: Any, offsets: Ints) -> pa.Array:
    """The texts that lie between consecutive offsets of a buffer."""
    buffers = [None, pa.py_buffer(offsets.astype(np.int32, copy=False)), pa.py_buffer(data)]
    return pa.Array.from_buffers(pa.string(), len(offsets) - 1, buffers)


def slices(data: bytes, starts: Ints, ends: Ints) -> pa.Array:
    """`data[start:end]` for each span. The spans ascend and do not overlap."""
    offsets = np.zeros(2 * len(starts) + 1, np.int32)
    offsets[1::2], offsets[2::2] = starts, ends
    return take(strings(data, offsets), np.arange(1, len(offsets), 2, dtype=np.int32))


def take(text: pa.Array, positions: Ints) -> pa.Array:
    return text.take(to_arrow(positions))


def offsets_of(text: pa.Array) -> Ints:
    return np.frombuffer(text.buffers()[1], np.int32, len(text) + 1, 4 * text.offset)


def byte_lengths(text: pa.Array) -> Ints:
    offsets = offsets_of(text)
    return offsets[1:] - offsets[:-1]


def joined(text: pa.Array) -> bytes:
    """All the texts end to end: one search of these bytes can rule out a test of every cell."""
    offsets = offsets_of(text)
    return bytes(memoryview(text.buffers()[2])[offsets[0] : offsets[-1]])


def runs(counts: Ints) -> tuple[Ints, Ints]:
    """For runs of these lengths laid end to end: the run that each place belongs to, and its position in that run."""
    run = np.repeat(np.arange(len(counts)), counts)
    return run, np.arange(len(run)) - np.repeat(np.cumsum(counts) - counts, counts)


def in_parallel[Piece, Result](work: Callable[[Piece], Result], pieces: Iterable[Piece]) -> list[Result]:
    """`work` on each piece, in order, with only a few pieces in memory. A single piece starts no thread."""
    rest: Iterator[Piece] = iter(pieces)
    first = list(islice(rest, 2))
    if len(first) < 2 or THREADS == 1:
        return [work(piece) for piece in chain(first, rest)]
    results = []
    running: deque[Future[Result]] = deque()
    with ThreadPoolExecutor(THREADS) as pool:
        for piece in chain(first, rest):
            running.append(pool.submit(work, piece))
            if len(running) > 2 * THREADS:
                results.append(running.popleft().result())
    return results + [future.result() for future in running]
