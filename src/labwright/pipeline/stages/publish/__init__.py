"""The deliverables are made, and the citations checked."""
