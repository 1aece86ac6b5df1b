"""Users' names, made to fit a figure and still tell things apart."""

from collections.abc import Sequence

from rich.cells import cell_len, chop_cells, set_cell_size

from mutua.views.wording import visible


def short(text: str, most: int = 30) -> str:
    """Cut in the middle, because long names often differ only at their ends."""
    text = visible(text)
    if cell_len(text) <= most:
        return text
    return f"{set_cell_size(text, most * 2 // 3).rstrip()}…{set_cell_size(text[::-1], most // 3 - 1)[::-1].lstrip()}"


def _shared_start(names: Sequence[str]) -> int:
    return next((i for i, letters in enumerate(zip(*names)) if len(set(letters)) > 1), min(map(len, names)))


def distinct(names: Sequence[str], most: int = 30) -> list[str]:
    """Each name cut short. Names that would then read the same show the part in which they differ."""
    labels, alike = [short(name, most) for name in names], dict[str, list[int]]()
    for i, label in enumerate(labels):
        alike.setdefault(label, []).append(i)
    for group in (group for group in alike.values() if len({names[i] for i in group}) > 1):
        start = max(_shared_start([names[i] for i in group]) - most // 3, 0)
        for i in group:
            labels[i] = f"…{set_cell_size(visible(names[i][start:]), most - 2).rstrip()}…"
    return labels


def wrapped(text: str, width: int) -> str:
    lines = [""]
    for word in visible(text).split():
        for piece in chop_cells(word, width):
            if lines[-1] and cell_len(f"{lines[-1]} {piece}") > width:
                lines.append("")
            lines[-1] = f"{lines[-1]} {piece}".lstrip()
    return "\n".join(lines)
