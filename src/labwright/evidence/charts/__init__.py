"""The figures that code draws from the results."""
