"""A fresh reader, and code, check the paper."""
