"""The runner and its stages."""
