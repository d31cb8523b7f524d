import subprocess
from pathlib import Path

import pytest
from support.experiments import notices
from support.speed import slow

import labwright
from labwright.experiments.design import Experiment
from labwright.experiments.placeholders import fill_command
from labwright.pipeline.start import new_experiment


def filled(command, **params):
    experiment = Experiment(id="main", command=command, conditions={"it's": params, "other": {"flag": "-x"}})
    return fill_command(experiment, "it's", {}, 2)


def printed(command):
    return subprocess.check_output(["sh", "-c", command], text=True)


@pytest.mark.parametrize("text", ["a b", "$(echo no) `echo no` $HOME *", "'; echo \"no\n\\", "{seed}"])
def test_a_value_is_one_argument_and_stays_text(text):
    assert printed(filled("printf '%s|' {condition} --text={text} {seed}", text=text)) == f"it's|--text={text}|2|"


def test_an_empty_or_absent_value_is_no_argument():
    command = filled("printf '%s|' {flag} {empty} {none} {lr} {on}", empty="", none=None, lr=0.01, on=False)
    assert printed(command) == "0.01|false|"


@pytest.mark.parametrize(
    "command",
    [
        r"echo ${seed} {unknown} \{seed} {a,b}; find . -exec ls {} +",
        "awk '{print}' | awk \"{print}\"",
        """python -c "print(f'{seed}', \\"{seed}\\")" """,
        'echo "$(echo "{seed}")" `echo {seed}`',
        "python - <<END\nprint({seed})\nEND",
        "true # {seed}",
    ],
)
def test_the_braces_of_other_programs_keep_their_meaning(command):
    assert filled(command, print=1) == command


def test_a_placeholder_is_filled_after_quotes_and_in_a_substitution():
    assert printed(filled("""echo "$(echo a) ${X:-b}" '"' $(echo {seed}) # it's\necho {seed}""")) == 'a b " 2\n2\n'


@slow
def start(command):
    Path("source").mkdir()
    Path("source/plan.yaml").write_text(f"question: Why?\nexperiments: [{{id: main, seeds: 2, command: '{command}'}}]")
    return new_experiment(Path("source"), Path("out"), [], None).root


def test_each_trial_gets_its_own_command_and_its_last_line_is_shown():
    root = start("echo first; echo no seed {seed} >&2; exit 2")

    with pytest.raises(labwright.RunFailed, match="again with a new --out"):
        labwright.resume(root)

    assert all(f"ends: no seed {seed}" in notices(root) for seed in (0, 1))
