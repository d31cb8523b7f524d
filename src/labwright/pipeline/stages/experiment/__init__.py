"""The researcher writes and fixes the code, and our runner runs it."""
