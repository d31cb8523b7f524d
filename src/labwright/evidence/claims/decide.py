"""Code's verdict on one claim."""

import math
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from labwright.evidence.claims.expressions import Lookup, Unusable, Value, evaluate
from labwright.evidence.claims.names import plain
from labwright.evidence.claims.printed import NUMBER, Printed
from labwright.evidence.claims.records import Claim
from labwright.evidence.printing import print_number

_REFERENCE = re.compile(r"\[\[(?P<expression>[^|\[\]]+)(?:\|[^\[\]]*)?\]\]")


@dataclass(frozen=True)
class Study:
    """What claims are decided against."""

    readings: Sequence[Lookup]
    """The facts, once for each fair way to compute them. A claim stands if it holds on any."""
    record: Mapping[str, str]
    """The text of the code and the plan, by file name."""


def decide(claim: Claim, study: Study) -> str | None:
    """Why the claim is false, or None if it is true. Raises Unusable where it is neither."""
    if claim.kind == "method":
        return _method(claim, study.record)
    if not claim.test.strip():
        return f"it reports a result{f' ({claim.says})' if claim.says else ''} that the study did not record"
    judge = _number if claim.kind in ("value", "count") else _statement
    faults = [judge(claim, lookup) for lookup in study.readings]
    return None if None in faults else faults[0]


def _number(claim: Claim, lookup: Lookup) -> str | None:
    value, facts = evaluate(claim.test, lookup)
    if reference := _REFERENCE.fullmatch(claim.says.strip()):
        printed, _ = evaluate(reference["expression"], lookup)
        if _same(printed, value):
            return None
        return f"its words describe `{claim.test}`, which is {_show(value)}, but {claim.says} is {_show(printed)}"
    match = NUMBER.fullmatch(plain(claim.says).strip())
    if match is None or isinstance(value, str):
        raise Unusable(f"a {claim.kind} needs one number in digits as `says`, and an expression for a number as `test`")
    said = Printed.of(match)
    if value == said.value if claim.kind == "count" else said.fits(value) or (said.percent and said.fits(100 * value)):
        return None
    return f"it says {claim.says}, but `{claim.test}` is {_show(value)}" + ("" if claim.test in facts else _list(facts))


def _same(printed: Value, meant: Value) -> bool:
    """Sign and percent are matters of wording: a direction is a claim of its own."""
    if isinstance(printed, str) or isinstance(meant, str):
        return printed == meant
    return any(math.isclose(abs(printed) * scale, abs(meant), rel_tol=1e-6) for scale in (1, 100, 0.01))


def _statement(claim: Claim, lookup: Lookup) -> str | None:
    holds, facts = evaluate(claim.test, lookup)
    if not isinstance(holds, bool):
        raise Unusable(f"the `test` of a {claim.kind} must be true or false, and `{claim.test}` is not")
    return None if holds else f"it claims `{claim.test}`, which is false{_list(facts)}"


def _method(claim: Claim, record: Mapping[str, str]) -> str | None:
    if not record:
        raise Unusable("a statement of method cannot be checked without the code")
    if not claim.test.strip():
        return f"no line of the code or the plan does this: {claim.says}"
    if not is_quoted(claim.test, record):
        return f"the lines quoted for “{claim.says}” are not in the code or the plan"
    return None


def is_quoted(quotation: str, record: Mapping[str, str]) -> bool:
    """Every line is found, whatever its spacing, and one at least is outside a comment line."""
    wanted = [_squeeze(line) for line in quotation.splitlines() if re.search(r"\w", line)]
    lines = [_squeeze(line) for text in record.values() for line in text.splitlines()]
    whole, working = "".join(lines), "".join(line for line in lines if not line.startswith(("#", "//")))
    return all(line in whole for line in wanted) and any(len(line) > 3 and line in working for line in wanted)


def _squeeze(line: str) -> str:
    return "".join(line.split())


def _show(value: Value) -> str:
    return repr(value) if isinstance(value, str) else print_number(value, digits=4)


def _list(facts: Mapping[str, Value]) -> str:
    return f" ({', '.join(f'{name} = {_show(value)}' for name, value in list(facts.items())[:8])})"
