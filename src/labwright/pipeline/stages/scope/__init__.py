"""The researcher looks at the question and what was given."""
