"""Checks of what a paper says about its results. A model transcribes sentences, and code decides them."""
