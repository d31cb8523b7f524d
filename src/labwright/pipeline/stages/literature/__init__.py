"""Sources are found, screened and read."""
