"""Looks for experiment code whose results are not what they seem: by probes, and by a reviewer."""
