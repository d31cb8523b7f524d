"""Makes the shipped task. Its data are simulated, and its checklist and papers print what this script measures."""

import numpy as np
import pandas as pd
import typst
from matplotlib.figure import Figure
from scipy import special, stats

from labwright.bench.tasks import SHIPPED
from labwright.core.files import write_bytes, write_json, write_text

TASK = SHIPPED / "Example_000"
QUESTION = (
    "Estimate the gravitational acceleration g from these timings of a pendulum, with a 95% interval. Examine the"
    " quality of the readings, find out how the period depends on the amplitude, and say how far the small-angle"
    " formula would mislead. The data are simulated, with a value of g that need not be the Earth's."
)
COLUMNS = "One row a reading: length_m, amplitude_deg, and time_s, the time of 20 full swings."
NOTE = """= A note on the period of a pendulum
A model-written note for Labwright's example task.

At small amplitudes a pendulum of length $L$ swings with the period $T_0 = 2 pi sqrt(L slash g)$. At the amplitude
$theta$ the period is $T = T_0 dot (2 slash pi) K(m)$, where $m = sin^2(theta slash 2)$ and $K$ is the complete elliptic
integral of the first kind. Timing many swings reduces the share of the reaction time, but the count can go wrong.
"""


def stretch(degrees):
    return 2 / np.pi * special.ellipk(np.sin(np.radians(degrees) / 2) ** 2)


def simulate():
    rng = np.random.default_rng(0)
    cells = [(length, angle) for length in (0.4, 0.7, 1, 1.3) for angle in range(5, 66, 10) for _ in range(4)]
    data = pd.DataFrame(cells, columns=["length_m", "amplitude_deg"])
    swings = np.full(len(data), 20)
    swings[rng.choice(len(data), 5, replace=False)] = 19
    period = 2 * np.pi * np.sqrt(data.length_m / 9.62) * stretch(data.amplitude_deg)
    return data.assign(time_s=(swings * period + rng.normal(0, 0.08, len(data))).round(2))


def main():
    data = simulate()
    naive = data.length_m * (2 * np.pi * 20 / data.time_s) ** 2
    exact = naive * stretch(data.amplitude_deg) ** 2
    kept = (exact / exact.median() - 1).abs() < 0.05
    g, biased = exact[kept].mean(), naive[kept].mean()
    low, high = stats.t.interval(0.95, kept.sum() - 1, g, stats.sem(exact[kept]))

    figure = Figure(figsize=(5, 3.4), layout="constrained")
    axes = figure.subplots()
    angles, ratio = np.linspace(0, 70), np.sqrt(g / naive)
    axes.plot(angles, stretch(angles), label="Exact period")
    axes.plot(data.amplitude_deg[kept], ratio[kept], ".", label="Readings")
    axes.plot(data.amplitude_deg[~kept], ratio[~kept], "x", label="Miscounted")
    axes.set(xlabel="Amplitude (degrees)", ylabel="Period / small-angle period")
    axes.legend()
    (TASK / "target_study/images").mkdir(parents=True, exist_ok=True)
    figure.savefig(TASK / "target_study/images/period.png", dpi=110)

    findings = {
        f"With the exact period, g is {g:.3f} m/s² (95% interval {low:.3f} to {high:.3f}).": 0.3,
        f"{(~kept).sum()} of the {len(data)} readings are one swing short, and are set aside.": 0.2,
        f"The small-angle formula gives {biased:.2f} m/s², which is {1 - biased / g:.1%} too low.": 0.2,
    }
    caption = (
        f"The period over its small-angle value follows the exact curve, and reaches {stretch(65):.3f} at 65 degrees."
    )
    checklist = [{"type": "text", "content": text, "weight": weight} for text, weight in findings.items()]
    checklist.append({"type": "image", "content": caption, "path": "images/period.png", "weight": 0.3})
    write_json(TASK / "target_study/checklist.json", checklist)
    entry = {"name": "swings.csv", "path": "./data/swings.csv", "type": "csv", "description": COLUMNS}
    write_json(TASK / "task_info.json", {"task": QUESTION, "data": [entry]})
    write_text(TASK / "data/swings.csv", data.to_csv(index=False))
    paper = (
        "= Gravity from a pendulum at large amplitudes\nA model-written study of simulated data.\n\n"
        "Each reading gives a value of g. Those more than 5% from the median are set aside, and the rest are averaged,"
        f' with a t interval.\n\n{" ".join(findings)}\n\n#figure(image("images/period.png"), caption: [{caption}])'
    )
    write_bytes(TASK / "target_study/paper.pdf", typst.compile(paper.encode(), root=TASK / "target_study"))
    write_bytes(TASK / "related_work/paper_000.pdf", typst.compile(NOTE.encode()))


if __name__ == "__main__":
    main()
