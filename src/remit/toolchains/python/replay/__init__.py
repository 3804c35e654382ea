"""Runs in the sandbox as `remit_replay`, on the project's own Python. It uses only the library of Python 3.8."""
