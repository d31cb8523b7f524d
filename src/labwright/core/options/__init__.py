"""Groups of settings. `record.settings.Settings` joins them into one flat set of keys."""
