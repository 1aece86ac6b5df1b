"""Every example in the manual runs, page by page, and what a page shows as output is what is printed."""

import doctest
import inspect
import re
import runpy
import shlex
import shutil
import sys
from pathlib import Path
from typing import Any

import numpy as np
import pytest

import mutua
import mutua.sklearn
from mutua.core.results import Result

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


def public_things():
    """Every public name, and every method that users may call on one."""
    things = [getattr(module, name) for module in (mutua, mutua.sklearn) for name in module.__all__]
    methods = [getattr(kind, name) for kind in things if inspect.isclass(kind) for name in dir(kind) if name[0] != "_"]
    ours = [thing for thing in things + methods if getattr(thing, "__module__", "").startswith("mutua")]
    return {thing.__qualname__: thing for thing in ours if callable(thing)}


@pytest.mark.parametrize("name", public_things())
def test_a_public_name_documents_its_parameters_and_its_example_runs(name, script):
    thing = public_things()[name]
    text = inspect.getdoc(thing)
    example = doctest.DocTestParser().get_doctest(text, {"mutua": mutua, "np": np}, name, None, None)
    assert example.examples
    assert not doctest.DocTestRunner().run(example).failed
    if thing is not mutua.InputError:
        documented = text + inspect.getdoc(Result) * (inspect.isclass(thing) and issubclass(thing, Result))
        for parameter in inspect.signature(thing).parameters.values():
            assert parameter.annotation is not Any
            assert parameter.name.startswith(("_", "self")) or re.search(rf"\b{parameter.name}\b", documented)


def test_tab_completion_on_a_source_shows_only_what_the_manual_does(asia):
    manual = (ROOT / "docs/api.md").read_text("utf-8")
    for source in asia, mutua.Table({"x": [1]}), mutua.Joint([1, 1]), mutua.Mixture([1], [0], [1]):
        offered = {name for name in dir(source) + dir(type(source)) if not name.startswith("__")}
        assert {"observe", "variables"} <= offered
        assert [name for name in offered if not re.search(rf"[`.]{name}\b", manual) or not hasattr(source, name)] == []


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
