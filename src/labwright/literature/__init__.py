"""The sources that a paper may cite."""
