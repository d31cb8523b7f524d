"""The researcher writes and revises the paper."""
