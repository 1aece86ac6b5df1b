"""Opening a file, gzipped or not, and turning its bytes into text."""

import gzip
import io
import math
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from mutua.core.errors import InputError

_ENCODINGS = ["utf_8", "utf_16", "cp1252"]


def extension(path: Path) -> str:
    """The extension that names the format: "bif" for "ASIA.BIF.gz"."""
    return Path(path.name.lower().removesuffix(".gz")).suffix[1:]


def is_gzipped(path: Path) -> bool:
    return path.name.lower().endswith(".gz")


@contextmanager
def opened(path: Path) -> Iterator[io.BufferedIOBase]:
    try:
        with gzip.open(path) if is_gzipped(path) else path.open("rb") as file:
            yield file
    except (gzip.BadGzipFile, EOFError, zlib.error) as error:
        raise InputError(f"{path.name} is not a whole gzip file: {error}.") from None
    except OSError as error:
        raise InputError(f"{path} cannot be read: {error.strerror}.") from None


def read_bytes(path: Path, limit: int) -> bytes:
    with opened(path) as file:
        data = b"".join(_pieces(file, limit + 1))
    if len(data) > limit:
        raise InputError(f"{path.name} holds more than the limit of {limit // 2**20:,} MiB.")
    return data


def _pieces(file: io.BufferedIOBase, most: int) -> Iterator[bytes]:
    # One read of `most` bytes would reserve that much memory even for a small file.
    while most > 0 and (piece := file.read(2**22)):
        most -= len(piece)
        yield piece


def detect_encoding(data: bytes, label: str) -> str:
    from charset_normalizer import from_bytes

    # Every encoding that fits is kept, however odd its text looks. Valid UTF-8 is never an accident, so it comes first.
    matches = from_bytes(data, cp_isolation=_ENCODINGS, threshold=math.inf, preemptive_behaviour=False)
    best = min(matches, key=lambda match: _ENCODINGS.index(match.encoding), default=None)
    if best is None:
        raise InputError(f"{label} is not text in UTF-8, UTF-16 or Windows-1252. If it is text, name its encoding.")
    return best.encoding


@contextmanager
def decoding(label: str, encoding: str) -> Iterator[None]:
    """Turns a failure to decode into a message."""
    try:
        yield
    except UnicodeError as error:
        cause = getattr(error, "reason", error)
        raise InputError(f"{label} is not {encoding} text ({cause}). Name its encoding.") from None
    except LookupError:
        raise InputError(f"{label}: {encoding!r} is not the name of an encoding. Try 'utf-8' or 'cp1252'.") from None


def as_text(data: bytes, label: str, encoding: str | None) -> str:
    """The text, with any line ends turned to "\\n" and no byte-order mark."""
    encoding = encoding or detect_encoding(data, label)
    with decoding(label, encoding):
        return io.TextIOWrapper(io.BytesIO(data), encoding).read().removeprefix("\ufeff")
