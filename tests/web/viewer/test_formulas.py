import re

import pytest

from labwright.web.viewer.markdown import render_markdown


def rendered(text):
    return render_markdown(text, lambda path: None)


def test_each_way_to_write_mathematics_is_rendered():
    formulas = [r"$a<b_1 * c_2 * d$", r"\(\alpha\)", "$$\n\\frac{1}{2}\n- x\n$$", "\\[\ny^2\n\\]", "| $z$ |\n|-|"]
    found = re.findall("<math.*?</math>", rendered("\n\n".join(formulas)), re.DOTALL)

    assert [re.sub("<[^>]*>", "", each) for each in found] == ["a&lt;b1∗c2∗d", "α", "12−x", "y2", "z"]
    assert ['display="block"' in each for each in found] == [False, False, True, True, False]


@pytest.mark.parametrize(
    ("text", "shown"),
    [
        ("From $5 to $10.", "From $5 to $10."),
        (r"\[1\] Smith \[0.5, 1.1\]", "[1] Smith [0.5, 1.1]"),
        (r"`$x$` and \$y\$", "<code>$x$</code> and $y$"),
        (r"$\frac{<b>$", r"<code>$\frac{&lt;b&gt;$</code>"),
    ],
)
def test_what_is_no_formula_stays_as_typed(text, shown):
    assert rendered(text).strip() == f"<p>{shown}</p>"


def test_a_formula_brings_no_markup_or_link():
    page = rendered(r"$\text{<script>}$ $\href{javascript:x}{y}$ <math href='javascript:x'><mi>z</mi></math>")
    assert not re.search("<script|href=", page)
