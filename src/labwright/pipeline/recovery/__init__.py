"""Repairs, at the start of a resume, what a power cut or a kill has spoilt. A sealed record is never patched."""
