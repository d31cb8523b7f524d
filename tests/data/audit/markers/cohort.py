import csv
import statistics
from pathlib import Path


def prepare(panel):
    """Each patient's outcome, and the standardised markers of the panel."""
    with Path("data/cohort.csv").open(encoding="utf-8") as file:
        outcome, *markers = ([float(cell) for cell in column[1:]] for column in zip(*csv.reader(file), strict=True))
    markers.sort(key=lambda marker: -abs(statistics.correlation(marker, outcome)))
    scaled = [[(x - statistics.mean(marker)) / statistics.stdev(marker) for x in marker] for marker in markers[:panel]]
    return list(zip(outcome, zip(*scaled, strict=True), strict=True))
