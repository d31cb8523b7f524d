"""What the models are shown of a folder given with --code."""

from types import SimpleNamespace

import pytest
from support.command import pdf_text
from support.estimating import ANALYSIS, Estimating, write_depths
from support.study import run_study

pytestmark = pytest.mark.xdist_group("given_code")


@pytest.fixture(scope="module")
def given(tmp_path_factory):
    """The analysis uses a library of 1.5 MB, beside which lie a table and a program that nothing uses."""
    place = tmp_path_factory.mktemp("given_code")
    (library := place / "code/soundings").mkdir(parents=True)
    functions = "".join(f"def convert_{n}(depth):\n    return depth * {n} + len('rope')\n\n" for n in range(280))
    for number in range(100):
        (library / f"part{number}.py").write_text(functions)
    (library / "__init__.py").write_text("".join(f"from . import part{number}\n" for number in range(100)))
    (place / "code/ward.csv").write_text("name,pulse\n" + "".join(f"PATIENT-{n},{n % 90}\n" for n in range(500)))
    (place / "code/weights.bin").write_bytes(bytes(60_000))
    (place / "code/retired.py").write_text("print('AN OLD PROGRAM')\n")
    assert sum(path.stat().st_size for path in library.iterdir()) > 1_500_000

    study, data = Estimating(), write_depths(place)
    study.source = f"import soundings\n{ANALYSIS}"
    result = run_study(study, place / "run", data=data, code=place / "code")
    run_study(plain := Estimating(), place / "plain", data=data, to_stage=20)
    return SimpleNamespace(requests=study.requests, without=plain.requests, paper=result.paper, folder=result.folder)


def test_a_large_folder_adds_little_to_any_request(given):
    added = {kind: len(asked[-1].text) - len(given.without[kind][-1].text) for kind, asked in given.requests.items()}

    assert added.keys() >= {"brief", "code", "referee", "paper", "review", "claims"}
    assert max(added.values()) < 20_000, added


def test_only_code_that_ran_is_shown(given):
    heard = "\n".join(request.text for asked in given.requests.values() for request in asked)

    assert all(text in given.requests["referee"][0].text for text in ("sum(depths)", "def convert_0"))
    assert "PATIENT-" not in heard
    assert "AN OLD PROGRAM" not in heard


def test_the_paper_says_which_code_the_referee_was_not_shown(given):
    assert "did not see all of soundings/" in pdf_text(given.paper)


def test_a_large_file_of_the_code_is_stored_once(given):
    copies = list(given.folder.rglob("weights.bin"))

    assert len(copies) >= 6
    assert len({path.stat().st_ino for path in copies}) == 1
