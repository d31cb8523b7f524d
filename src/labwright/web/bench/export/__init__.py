"""Exports benchmark runs as a static site, from the command line or as a job of the web app."""
