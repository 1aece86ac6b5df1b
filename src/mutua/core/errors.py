"""The one error that callers see, and the look-ups that raise it."""

import difflib
import unicodedata
from collections.abc import Iterable, Mapping, Sequence


class InputError(ValueError):
    """Something that the caller can mend. The message names the place and the cause.

    Examples
    --------
    >>> mutua.entropy("smoek", source="examples/asia.bif")
    Traceback (most recent call last):
    mutua.core.errors.InputError: asia.bif has no node 'smoek'. Did you mean 'smoke'?
    """


def listing(items: Iterable[object], most: int = 8) -> str:
    """The items quoted and joined for a message, cut short after `most`."""
    shown = [repr(str(item)[:80]) for item in items]
    rest = f" and {len(shown) - most:,} more" if len(shown) > most else ""
    return ", ".join(shown[:most]) + rest


def plural(count: float, noun: str) -> str:
    return f"{count:,.0f} {noun}{'' if count == 1 else 's'}"


def _folded(text: str) -> str:
    return unicodedata.normalize("NFKC", text).strip().casefold()


def find(wanted: object, options: Sequence[str], owner: str, noun: str) -> int:
    """The position of the option spelled like `wanted`; letter case matters only where several would fit."""
    text = str(wanted)
    if text in options:
        return options.index(text)
    folded = [_folded(option) for option in options]
    fits = [i for i, option in enumerate(folded) if option == _folded(text)]
    if len(fits) == 1:
        return fits[0]
    near = fits or [folded.index(match) for match in difflib.get_close_matches(_folded(text), folded)]
    if near and noun != "state":
        hint = f"Did you mean {' or '.join(repr(options[i]) for i in near)}?"
    else:
        hint = f"Its {noun}s are {listing(options, 12)}."
    raise InputError(f"{owner} has no {noun} {wanted!r}. {hint}")


def grouped_notes(notes: Mapping[str, str]) -> tuple[str, ...]:
    """A sentence for each distinct note, after the names that it is about."""
    names: dict[str, list[str]] = {}
    for name, note in notes.items():
        names.setdefault(note, []).append(name)
    return tuple(f"{listing(named)}: {note}" for note, named in names.items())
