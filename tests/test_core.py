"""What holds for every source: textbook values, the theorems, units and records."""

import dataclasses
import json
import math
import pickle

import numpy as np
import pytest
from hypothesis import given
from naive import h, random_network, seeds

import mutua
from mutua import InputError, Joint, decompose, entropy, mutual_information


def test_cover_and_thomas_example_by_four_routes():
    pair = decompose("x", "y", source=Joint([[4, 2, 1, 1], [2, 4, 1, 1], [2, 2, 2, 2], [8, 0, 0, 0]]))
    assert list(pair.routes.values()) == pytest.approx([3 / 8] * 4, abs=1e-14)
    found = pair.entropy_x, pair.entropy_y, pair.entropy_x_given_y, pair.entropy_y_given_x, pair.joint_entropy
    assert found == pytest.approx((2, 7 / 4, 13 / 8, 11 / 8, 27 / 8), abs=1e-14)
    assert pair.disagreement < 1e-14


def test_reference_joints_through_python_and_the_command(shared, write, command_json):
    for case in json.loads((shared / "reference/joints.json").read_text())["cases"]:
        cells = "".join(f"r{i},c{j},{n}\n" for (i, j), n in np.ndenumerate(case["counts"]))
        path = write("counts.csv", "x,y,n\n" + cells)
        for pair in (
            decompose("x", "y", source=Joint(case["counts"])).to_dict(),
            command_json("pair", path, "x", "y", "--counts", "n"),
        ):
            for key in "mi", "entropy_x", "entropy_y":
                assert pair[key] == pytest.approx(case[key], abs=1e-12)
            assert list(pair["routes"].values()) == pytest.approx([case["mi"]] * 4, abs=1e-12)
        assert mutua.target_report(mutua.read(path, counts="n"), "y").rows[0].g == pytest.approx(case["g"], abs=1e-7)


def joint_source(seed):
    return Joint(np.random.default_rng(seed).random((2, 3, 4)) ** 4), "xyz", 1e-12


def network_source(seed):
    return random_network(seed), ("n0", "n3", "n5"), 1e-12


def table_source(seed):
    a, b, c = np.random.default_rng(seed).integers(0, 3, (3, 200))
    return mutua.Table({"x": a, "y": a + b, "z": b * c}), "xyz", 1e-12


def mixture_source(seed):
    random = np.random.default_rng(seed)
    roots = random.normal(size=(3, 2, 2))
    mixture = mutua.Mixture(
        [0.2, 0.3, 0.5], random.normal(size=(3, 2)), roots @ roots.transpose(0, 2, 1) + np.eye(2) / 4
    )
    return mixture, ("x0", "component", "x1"), 2e-3


@pytest.mark.parametrize("make", [joint_source, network_source, table_source, mixture_source])
@given(seed=seeds)
def test_symmetry_bounds_and_the_chain_rule(make, seed):
    source, (x, y, z), slack = make(seed)

    def information(*sides):
        found = mutual_information(*sides, source=source)
        assert 0 <= found.low <= found.excess <= found.high
        return found.value

    assert information(x, y) == pytest.approx(information(y, x), abs=slack)
    assert information(x, y) <= entropy(y, source=source).value + slack
    assert information(x, [y, z]) == pytest.approx(information(x, y) + information(x, z, y), abs=slack)
    assert entropy(y, x, source=source).value == pytest.approx(
        entropy(y, source=source).value - information(x, y), abs=slack
    )


@given(seeds)
def test_processing_cannot_add_information(seed):
    random = np.random.default_rng(seed)
    tables = {"a": random.dirichlet([1] * 3), "b": random.dirichlet([1] * 3, 3), "c": random.dirichlet([1] * 3, 3)}
    chain = mutua.Network(dict.fromkeys("abc", (0, 1, 2)), {"b": ["a"], "c": ["b"]}, tables)
    rows = chain.sample(300, seed)
    rows["c"] = rows["b"] == "1"
    for source in chain, Joint(np.einsum("a,ab,bc->abc", *tables.values()), names=list("abc")), mutua.Table(rows):
        near, far = (mutual_information("a", other, source=source).value for other in "bc")
        assert far <= near + 1e-12
        assert mutual_information("a", "c", "b", source=source).value == pytest.approx(0, abs=1e-12)


def test_a_variable_on_both_sides_or_given():
    joint = Joint([[1, 2], [3, 4]])
    assert mutual_information("x", "x", source=joint).value == pytest.approx(h(3, 7))
    assert mutual_information("x", "y", "x", source=joint).value == 0
    assert entropy("y", source=joint.observe({"x": 1})).value == pytest.approx(h(3, 4))


def test_the_unit_is_bits_unless_told():
    coin = Joint([[1, 0], [0, 1]])
    assert float(mutual_information("x", "y", source=coin)) == pytest.approx(1)
    assert mutual_information("x", "y", source=coin, unit="nats").value == pytest.approx(math.log(2))


@pytest.mark.parametrize("make", [joint_source, network_source, table_source, mixture_source])
def test_every_source_answers_every_question_with_a_frozen_record(make):
    source, (x, y, _), _ = make(3)
    source = pickle.loads(pickle.dumps(source))
    results = [
        mutual_information(x, y, source=source),
        decompose(x, y, source=source),
        mutua.target_report(source, y),
        mutua.information_matrix(source),
        mutua.select(source, y, 2),
    ]
    if isinstance(source, mutua.Network | mutua.Table):
        results.append(mutua.relationship_report(source))
    else:
        with pytest.raises(InputError, match="no arcs"):
            mutua.relationship_report(source)
    for result in results:
        assert json.loads(json.dumps(result.to_dict(), allow_nan=False))["unit"] == "bits"
        assert pickle.loads(pickle.dumps(result)).to_dict() == result.to_dict()
        assert max(map(len, str(result).splitlines())) <= 80
        assert len(result.to_frame()) == len(result.to_frame("pandas"))
        with pytest.raises(dataclasses.FrozenInstanceError):
            result.unit = "nats"


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: Joint([[1, -1], [1, 1]]), r"\(0, 1\) is negative"),
        (lambda: Joint([[1, np.nan]]), "finite"),
        (lambda: Joint([[0, 0]]), "positive"),
        (lambda: Joint([[1, 2], [3]]), "rectangular"),
        (lambda: Joint([[1, 2]], names=("a", "a")), "distinct names"),
        (lambda: Joint([[1, 0], [0, 1]]).observe({"x": 0, "y": 1}), "probability 0"),
        (lambda: entropy("x", source=Joint([1, 1]), unit="bans"), "'bits' or 'nats'"),
        (lambda: entropy("x", source=Joint([1, 1]), tolerance=0), "positive"),
        (lambda: entropy([], source=Joint([1, 1])), "at least one"),
        (lambda: entropy("smoek", source=Joint([1, 1], names=["smoke"])), "Did you mean 'smoke'"),
        (lambda: entropy("x"), "no source"),
        (lambda: mutua.target_report(42, "x"), "A source is"),
        (lambda: mutua.select(Joint([[1, 1]]), "y", k=0), "from 1"),
        (lambda: mutua.select(Joint([[1, 1]]), "y", costs={"x": 0}), "cost of 'x'"),
    ],
)
def test_bad_input_names_its_cause(call, message):
    with pytest.raises(InputError, match=message):
        call()
