"""Checks a draft and renders it."""
