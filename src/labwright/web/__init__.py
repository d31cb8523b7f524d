"""The web app: one Django application over the same functions as the command line."""

PARTS = ("accounts", "research", "live", "viewer", "finished", "bench", "analyses")
"""Each has its pages in `pages.urlpatterns`, and its operations in `api.router`."""
