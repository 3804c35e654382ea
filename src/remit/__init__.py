"""Remit runs a team of coding agents on a git repository, under a charter that code enforces."""
