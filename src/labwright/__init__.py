"""Labwright."""
