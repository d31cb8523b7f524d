"""The supervisor process, which starts one job and kills what is left of it, even if Labwright has died.

It is forked for every job, so it imports only light parts of the standard library, and nothing from Labwright.
"""
