"""The tools that roles work with."""
