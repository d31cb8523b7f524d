"""What every other package uses: the run folder, its event log, settings, errors, files and text."""
