"""A stored mixture: JSON with a format version, which every later release opens."""

import json
from pathlib import Path

from mutua.core import limits
from mutua.core.errors import InputError
from mutua.formats.files import as_text, read_bytes
from mutua.mixtures.mixture import FORMAT, VERSION, Mixture


def read(path: Path) -> Mixture:
    try:
        stored = json.loads(as_text(read_bytes(path, limits.NETWORK_FILE_BYTES), path.name, "utf-8"))
    except json.JSONDecodeError as error:
        raise InputError(f"{path.name}, line {error.lineno}: not valid JSON ({error.msg}).") from None
    except (RecursionError, ValueError) as error:
        raise InputError(f"{path.name} is not a stored mixture: {error}") from None
    if not isinstance(stored, dict) or stored.get("format") != FORMAT:
        raise InputError(
            f"{path.name} is not a stored mixture. The only JSON that mutua reads is what --save-fit writes."
        )
    if stored.get("version") != VERSION:
        raise InputError(
            f"{path.name} has format version {stored.get('version')!r}, and this mutua reads {VERSION}. Upgrade mutua."
        )
    kinds = {"weights": list, "means": list, "covariances": list, "coordinates": list, "evidence": dict, "notes": list}
    stored.setdefault("evidence", {})
    stored.setdefault("notes", [])
    if wrong := [key for key, kind in kinds.items() if not isinstance(stored.get(key), kind)]:
        raise InputError(f"{path.name}: {wrong[0]!r} is missing or of the wrong type.")
    try:
        mixture = Mixture(stored["weights"], stored["means"], stored["covariances"], coordinates=stored["coordinates"])
    except InputError as error:
        raise InputError(f"{path.name}: {error}") from None
    evidence = {name: str(state) for name, state in stored["evidence"].items()}
    return mixture.replaced(label=path.name, notes=tuple(map(str, stored["notes"])), evidence=evidence)
