import json
from pathlib import Path

points = json.loads(Path("inputs/fit/residuals.json").read_bytes())
dots = "".join(f'<circle cx="{20 + time}" cy="{100 - 1000 * residual:.1f}" r="3"/>' for time, residual in points)
picture = f'<svg xmlns="http://www.w3.org/2000/svg" width="400" height="200"><path d="M0 100H400" stroke="grey"/>{dots}'
Path("outputs/residuals.svg").write_text(picture + "</svg>", "utf-8")
figure = {"path": "outputs/residuals.svg", "caption": "Residuals of the log counts against time."}
Path("results.json").write_text(json.dumps({"figures": {"residuals": figure}}), "utf-8")
