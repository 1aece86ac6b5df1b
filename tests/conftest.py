import json
import os
from pathlib import Path

import numpy as np
import pytest
from hypothesis import HealthCheck, settings

import mutua
from mutua.cli import main

os.environ.setdefault("MPLBACKEND", "Agg")
settings.register_profile(
    "quick", derandomize=True, database=None, deadline=None, max_examples=40, suppress_health_check=list(HealthCheck)
)
settings.load_profile("quick")

ROOT = Path(__file__).parent.parent


@pytest.fixture(scope="session")
def shared():
    """Public data and reference values, which are kept beside the checkout and are not part of it."""
    folder = ROOT.parent / "shared"
    if not (folder / "reference").is_dir():
        pytest.skip("the folder of public data and reference values, ../shared, is absent")
    return folder


@pytest.fixture(scope="session")
def asia_path():
    return ROOT / "examples" / "asia.bif"


@pytest.fixture(scope="session")
def asia(asia_path):
    return mutua.read(asia_path)


@pytest.fixture
def r():
    return np.random.default_rng(0)


@pytest.fixture
def command(capsys):
    """Runs the command, and gives its status, output and errors."""

    def run(*arguments):
        status = main([str(argument) for argument in arguments])
        return status, *capsys.readouterr()

    return run


@pytest.fixture
def command_json(command):
    def run(*arguments):
        status, output, errors = command(*arguments, "--json")
        assert status == 0, errors
        return json.loads(output, parse_constant=pytest.fail)

    return run


@pytest.fixture
def write(tmp_path):
    def write_file(name, content, encoding="utf-8"):
        path = tmp_path / name
        path.write_bytes(content if isinstance(content, bytes) else content.encode(encoding))
        return path

    return write_file
