"""Providers, the tool loop, the journal, the relay and the budget."""
