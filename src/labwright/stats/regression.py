"""Linear, logistic, count and Cox regression on the rows of a table, with the diagnostics that withhold a verdict."""

import math
import warnings
from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pandas as pd
from scipy import special

from labwright.stats import estimators, survival
from labwright.stats.design_matrix import DesignMatrix, design_matrix
from labwright.stats.estimators import Solution
from labwright.stats.fit import SCALES, Curve, Family, Fit, Scale, check_roles
from labwright.stats.inference import FOR_SKEW, Inference, Untestable, finite, finite_pair
from labwright.stats.rows import Codes, Rows
from labwright.stats.sandwich import robust_errors
from labwright.stats.t_tests import Floats

FEWEST_UNITS = 6
FEWEST_DF = 3
FEWEST_EVENTS: dict[Scale, int] = {"odds ratio": 3, "rate ratio": 3, "hazard ratio": 5}
"""For each coefficient. With fewer, the tests err too often."""
MOST_CURVES = 6
_LARGEST_LOG = 700
_NO_CONVERGENCE = "the fit did not converge"
_NAMES: dict[Family, str] = {"linear": "linear", "logistic": "logistic", "count": "Poisson", "cox": "Cox"}


def regress(
    frame: pd.DataFrame,
    family: Family,
    outcome: str,
    term: str,
    *,
    reference: str | None = None,
    level: str | None = None,
    covariates: Sequence[str] = (),
    categorical: Sequence[str] = (),
    unit: str | None = None,
    mixed: bool = False,
    event: str | None = None,
    event_value: str | None = None,
    exposure: str | None = None,
) -> Fit:
    """Regress `outcome` on `term` and the covariates. docs/reference/plan.md describes the arguments.

    A table that cannot be read so raises Untestable. A fit that cannot be trusted says why in `withheld`.
    """
    check_roles(family, outcome, term, reference, level, covariates, unit, mixed, event, event_value, exposure)
    rows = Rows(frame, [outcome, event, term, *covariates, exposure, unit], categorical)

    def read_events() -> Floats:
        return rows.yes_or_no(event or outcome, event_value) if family != "count" else rows.counts(outcome)

    if exposure is not None:
        _drop_unexposed(rows, outcome, exposure)
    if family != "linear":
        while any(_drop_eventless(rows, name, read_events(), family == "logistic") for name in covariates):
            pass
    events = None if family == "linear" else read_events()
    values = rows.numbers(outcome) if events is None or family == "cox" else events
    if family == "cox" and values.min() < 0:
        raise Untestable(f"the column {outcome!r} has a negative time")
    matrix = design_matrix(rows, term, reference, level, covariates, intercept=family != "cox")
    units = np.arange(rows.count) if unit is None else rows.levels(unit)[0]
    repeated = bool(units.max() + 1 < rows.count)
    method = f"{_NAMES[family]} {'mixed model' if mixed and repeated else 'regression'}"
    robust = repeated or family in ("linear", "count")
    if robust:
        kind = f"{'CR' if repeated else 'HC'}{2 if family == 'linear' else 3}"
        method += f" with {kind} errors clustered by {unit}" if repeated else f" with robust {kind} errors"
    fit = Fit(
        outcome=outcome,
        method=method,
        scale=SCALES[family],
        effect=matrix.coefficients[matrix.tested],
        coefficients=matrix.coefficients,
        rows=rows.count,
        dropped=dict(rows.dropped),
        units=None if unit is None else int(units.max()) + 1,
        events=None if events is None else int(events.sum()),
        notes=[f"{item.label} is left out, since it adds nothing to the other columns." for item in matrix.redundant],
    )
    if family == "cox" and events is not None:
        fit.curves = _curves(rows, term, reference, values, events)
    if fit.events == 0 or (family != "cox" and np.ptp(values) == 0):
        fit.withheld = "no row has an event" if fit.events == 0 else f"{outcome} is the same in every row"
        return fit

    def solve() -> Solution:
        basis, tested = matrix.basis, matrix.tested
        if events is None:
            return (
                estimators.random_intercept(values, basis, units)
                if mixed and repeated
                else estimators.linear(values, basis)
            )
        if family == "logistic":
            return estimators.logistic(events, basis)
        if family == "count":
            at_risk = None if exposure is None else rows.numbers(exposure)
            return estimators.poisson(events, basis, at_risk, matrix.contrasts[tested], units)
        return survival.cox(values, events, basis, np.asarray(np.linalg.inv(matrix.contrasts)[:, tested], dtype=float))

    with warnings.catch_warnings(), np.errstate(all="ignore"):
        warnings.simplefilter("ignore")  # what statsmodels warns of is judged here
        try:
            solution = solve()
            fit.withheld = _why_unsolved(fit, solution, values)
            if not fit.withheld:
                _fill_in(fit, matrix, solution, units if robust else None)
        except ValueError:  # how statsmodels and LAPACK say that the weights overflowed, or a matrix is singular
            fit.withheld = _NO_CONVERGENCE
    return fit


def inference_of(fit: Fit) -> Inference:
    """Give the test of a regression's tested coefficient. Untestable if the verdict is withheld.

    Where a score test is more cautious than Wald's, the error is widened to agree with it, and Wald's is `plain`.
    """
    estimate, se, df = fit.effect.estimate, fit.effect.se, fit.effect.df or math.inf
    if estimate is None or se is None:
        raise Untestable(fit.withheld)
    link, natural = (math.log, np.exp) if fit.is_ratio else (float, float)
    centre = link(estimate)

    def with_error(error: float, name: str) -> Inference:
        def tails(null: float) -> tuple[float, float]:
            statistic = (centre - link(null)) / error
            return max(special.stdtr(df, statistic), 1e-300), max(special.stdtr(df, -statistic), 1e-300)

        half = special.stdtrit(df, 0.975) * error
        ci = finite_pair(natural(centre - half), natural(centre + half))
        return Inference(name, estimate, fit.units or fit.rows, ci, tails)

    plain, score = replace(with_error(se, fit.method), ci=fit.effect.ci), abs(fit.checks.get("score_t", 0))
    if not 1e-6 < score < abs(centre) / se:
        return plain
    return replace(with_error(abs(centre) / score, fit.method + FOR_SKEW), plain=plain)


def _drop_unexposed(rows: Rows, outcome: str, exposure: str) -> None:
    rows.drop((rows.numbers(exposure) == 0) & (rows.counts(outcome) == 0), f"no exposure ({exposure} is 0)")
    if rows.numbers(exposure).min() <= 0:
        raise Untestable(f"the exposure {exposure!r} must be positive: give the time at risk, and not its logarithm")


def _drop_eventless(rows: Rows, name: str, events: Floats, or_all: bool) -> bool:
    """Drop a level of a covariate in which no row has the event, or all do, and say whether there was one.

    Its coefficient is infinite, and its rows say nothing of any other.
    """
    if not rows.has_levels(name) and len(np.unique(rows.numbers(name))) > 2:
        return False
    codes, levels = rows.levels(name)
    shares = np.bincount(codes, events) / np.bincount(codes)
    settled = (shares == 0) | (or_all & (shares == 1))
    if settled.all() or not settled.any():
        return False
    for place in np.flatnonzero(settled):
        which = "no row has" if shares[place] == 0 else "every row has"
        rows.drop(codes == place, f"{name} = {levels[place]}, where {which} the event")
        codes = codes[codes != place]
    return True


def _why_unsolved(fit: Fit, solution: Solution, values: Floats) -> str:
    """Say why a model has no estimates, or return "" if it has them."""
    if fit.is_ratio:
        # Along a direction that separates the outcomes, the likelihood is flat.
        if not np.isfinite(solution.information).all() or np.linalg.eigvalsh(solution.information)[0] < 1e-5:
            return "the predictors separate the rows with events from those without, so an estimate is infinite"
    elif np.abs(solution.scores[:, -1]).max() <= 1e-12 * np.abs(values).max():
        return f"the predictors give {fit.outcome} exactly, which leaves no error to judge by"
    return "" if solution.converged else _NO_CONVERGENCE


def _fill_in(fit: Fit, matrix: DesignMatrix, solution: Solution, clusters: Codes | None) -> None:
    """Give each coefficient its estimate and, unless a diagnostic withholds them, its interval and p-value."""
    contrasts = matrix.contrasts
    if clusters is None:
        errors = np.sqrt(np.diag(contrasts @ np.linalg.solve(solution.information, contrasts.T)))
        dfs = np.full(len(errors), np.inf)
    else:
        parts = solution.design, solution.scores, solution.information
        errors, dfs = robust_errors(*parts, clusters, contrasts, "CR3" if fit.is_ratio else "CR2")
    estimates, halves = contrasts @ solution.weights, special.stdtrit(dfs, 0.975) * errors
    natural, largest = (math.exp, _LARGEST_LOG) if fit.is_ratio else (float, math.inf)
    usable = (np.abs(estimates) + halves < largest) & (errors > 1e-10 * np.abs(estimates)) & (dfs > FEWEST_DF - 1e-9)
    fit.withheld = _why_untrusted(fit, errors[matrix.tested], dfs[matrix.tested], bool(usable[matrix.tested]))
    for place, item in enumerate(fit.coefficients):
        estimate, half, error, df = (float(values[place]) for values in (estimates, halves, errors, dfs))
        item.estimate = natural(estimate) if abs(estimate) < largest else None
        if usable[place] and not fit.withheld:
            item.ci, item.se, item.df = (natural(estimate - half), natural(estimate + half)), error, finite(df)
            item.p = max(2 * float(special.stdtr(df, -abs(estimate) / error)), 1e-300)
    fit.checks = {name: value for name, value in solution.checks.items() if math.isfinite(value)}
    if clusters is not None:
        fit.checks.pop("proportional_hazards_p", None)  # that test takes the rows to be independent
    if fit.checks.get("dispersion", 0) > 1.5:
        fit.notes.append("The counts vary more than Poisson counts do. The robust errors allow for that.")
    critical = special.stdtrit(dfs[matrix.tested], 0.975)
    if (fit.effect.p or 1) < 0.05 and abs(fit.checks.get("score_t", math.inf)) < critical:
        fit.notes.append(
            "The score test, which allows for skewed counts, does not bear out the tested term's interval."
        )
    if fit.checks.get("proportional_hazards_p", 1) < 0.05:
        fit.notes.append("The tested hazard ratio seems to change with time, so read it as an average over time.")


def _why_untrusted(fit: Fit, error: float, df: float, usable: bool) -> str:
    """Say why the tested coefficient's interval cannot be trusted, or return "" if it can."""
    units, noun = fit.units or fit.rows, "units" if fit.units else "rows"
    if units < FEWEST_UNITS:
        return f"{units} {noun} are too few, and {FEWEST_UNITS} are needed"
    if fit.events is not None:
        rarer = min(fit.events, fit.rows - fit.events) if fit.scale == "odds ratio" else fit.events
        slopes = len(fit.coefficients) - (fit.scale != "hazard ratio")
        if rarer < (needed := FEWEST_EVENTS[fit.scale] * slopes):
            kind = "events" if rarer == fit.events else "rows without the event"
            return (
                f"{rarer} {kind} are too few: the model needs {needed}, {FEWEST_EVENTS[fit.scale]} for each coefficient"
            )
    if math.isnan(error):
        return f"the effect rests on just one of the {noun}"
    if df < FEWEST_DF - 1e-9:
        return f"the effect rests on too few of the {noun}: it has {df:.1f} degrees of freedom, and needs {FEWEST_DF}"
    return "" if usable else "its error is zero, or its interval too wide to compute with"


def _curves(rows: Rows, term: str, reference: str | None, time: Floats, events: Floats) -> list[Curve]:
    """Estimate survival for each level of the term, or on each side of its median."""
    if reference is not None or len(np.unique(rows.numbers(term))) <= MOST_CURVES:
        codes, levels = rows.levels(term)
        groups = {level: codes == place for place, level in enumerate(levels)}
    else:
        values, median = rows.numbers(term), np.median(rows.numbers(term))
        groups = {f"≤ {median:.4g}": values <= median, f"> {median:.4g}": values > median}
    return [survival.kaplan_meier(label, time[rows], events[rows]) for label, rows in groups.items() if rows.any()]
