"""Scores for a workspace or a run: a judge's verdicts on criteria, and the integrity of the work."""
