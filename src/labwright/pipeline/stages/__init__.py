"""The stages, as typed functions. Each prompt is a Jinja file named after its stage."""
