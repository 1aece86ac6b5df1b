"""Fuzzes the readers, starting from the tests' own files. Anything but a source or an InputError is a fault.

Usage: python tests/fuzz.py [-max_total_time=SECONDS], after pip install atheris.
"""

import sys
import tempfile
import warnings
from pathlib import Path

import atheris
import lark  # noqa: F401
import polars  # noqa: F401

from mutua import Mixture, Network, Table  # noqa: F401  (first, because numba cannot compile instrumented code)

with atheris.instrument_imports():
    pass
from test_network_files import FILES

import mutua
from mutua.formats.networks import xmlbif  # noqa: F401

SEEDS = {
    **FILES,
    "a.csv": 'Title\n\nday,size,kind\n01/13/2024,"1,234.5",a\n'
    '02/01/2024 3:04 PM,NA,"b ""x"""\n03/02/2024,(7),\nTotal,2,\n',
    "b.txt": "sep=;\nx;y;t\n1.234,5;5 kg;18.00.00\n2;6 kg;19.00.00\n;;\n",
    "a.json": (Path(__file__).parent / "stored/mixture-1.json").read_text(),
}


def read(data):
    path = folder / list(SEEDS)[data[0] % len(SEEDS) if data else 0]
    path.write_bytes(data[1:])
    try:
        source = mutua.read(path)
        mutua.entropy(source.variables[-1], source=source)
    except mutua.InputError:
        pass


with tempfile.TemporaryDirectory() as name:
    warnings.simplefilter("error", RuntimeWarning)
    folder = Path(name)
    (folder / "corpus").mkdir()
    for i, text in enumerate(SEEDS.values()):
        (folder / f"corpus/{i}").write_bytes(bytes([i]) + text.encode())
    atheris.Setup([*sys.argv, str(folder / "corpus")], read)
    atheris.Fuzz()
