"""The run folder, its event log, settings and errors."""
