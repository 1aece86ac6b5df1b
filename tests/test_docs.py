"""Every example in the manual runs, page by page, and what a page shows as output is what is printed."""

import re
import runpy
import shlex
import shutil
import sys
from pathlib import Path

import pytest

import mutua

ROOT = Path(__file__).parent.parent
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


@pytest.fixture
def script(tmp_path, monkeypatch, capsys):
    shutil.copytree(ROOT / "examples", tmp_path / "examples")
    monkeypatch.chdir(tmp_path)

    def run(*arguments):
        monkeypatch.setattr(sys, "argv", list(arguments))
        runpy.run_path(arguments[0], run_name="__main__")
        return capsys.readouterr().out

    return run


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_a_pages_examples_run_and_its_links_lead_somewhere(page, script, command, capsys):
    text, names = page.read_text("utf-8"), {}
    for language, code in re.findall(r"^```(\w+)\n(.*?)^```", text, re.M | re.S):
        if language == "python":
            exec(code, names)
        elif language == "text":
            assert code in capsys.readouterr().out
        for program, *arguments in (shlex.split(line, True) for line in code.splitlines() if language == "bash"):
            if program == "python":
                script(*arguments)
            else:
                assert command(*arguments)[0] == 0
    for target, anchor in re.findall(r"\]\(([\w./]+)#?([\w-]*)\)", text):
        assert (page.parent / target).exists()
        assert not anchor or anchor in re.sub(r"[ ,]+", "-", (page.parent / target).read_text("utf-8").lower())


def test_every_public_name_is_in_the_api_page():
    text = (ROOT / "docs/api.md").read_text("utf-8")
    assert [name for name in mutua.__all__ if getattr(mutua, name).__name__ not in text] == []


def test_the_iris_example_prints_both_routes(script):
    assert script("examples/iris_mixture.py").count("0.666485 nats") == 2


def test_selection_beats_k_best(script):
    k_best, selected = map(float, re.findall(r"accuracy (\S+)", script("examples/selection_beats_k_best.py")))
    assert selected > k_best + 0.1


def test_informative_experiments_beat_random_ones(script):
    informed, blind = map(float, re.findall(r"regret (\S+)", script("examples/bayesian_optimisation.py", "12")))
    assert informed < blind


def test_the_readmes_figures_come_from_their_script(script):
    script("examples/readme_figures.py", ".")
    assert {path.name for path in Path().glob("*.png")} == {path.name for path in (ROOT / "docs/figures").iterdir()}
