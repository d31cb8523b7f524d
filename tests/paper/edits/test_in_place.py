"""An edit of a paragraph as a page shows it, carried into the Markdown."""

import pytest

from labwright.core.errors import BadInput
from labwright.paper.edits.in_place import edit_paragraph

RESULT = r"**Results.** The loss $x^*$ fell to 0.78 \[0.55, 1.11\] in *every* run \[1\]."
SHOWN = "Results. The loss ⟦⟧ fell to ⟦0.78 [0.55, 1.11]⟧ in every run [⟦1⟧]."
PAPER = f"## 1 Results\n\n{RESULT}\n\n- Twice.\n- Once.\n\nTwice.\n"


@pytest.mark.parametrize(
    ("old", "new", "was", "becomes"),
    [
        ("fell", "dropped", "fell", "dropped"),
        ("Results.", "Findings.", "**Results.**", "**Findings.**"),
        ("Results. ", "", "**Results.** ", ""),
        ("every run", "all runs", "*every* run", "*all* runs"),
        (" in every run", "", " in *every* run", ""),
        ("fell", "fell, as a<b and 2*x*y,", "fell", r"fell, as a\<b and 2\*x\*y,"),
    ],
)
def test_only_the_changed_words_change_and_typed_text_stays_text(old, new, was, becomes):
    edited = edit_paragraph(PAPER, SHOWN, SHOWN.replace(old, new))
    assert edited.split() == PAPER.replace(was, becomes).split()


def test_a_heading_and_an_item_keep_their_signs():
    edited = edit_paragraph(edit_paragraph(PAPER, "1 Results", "1 Findings"), "Once.", "Only once.")
    assert edited == PAPER.replace("1 Results", "1 Findings").replace("Once", "Only once")


@pytest.mark.parametrize(("before", "why"), [("Twice.", "more than once"), ("Never.", "has changed since")])
def test_a_passage_that_is_not_there_just_once_is_refused(before, why):
    with pytest.raises(BadInput, match=why):
        edit_paragraph(PAPER, before, "Other.")
