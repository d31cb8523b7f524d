"""`analyze` and `check` in the browser. Each upload is a run of this kind, which asks no model."""
