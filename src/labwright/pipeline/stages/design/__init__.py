"""The researcher settles the approach, and registers any tests."""
