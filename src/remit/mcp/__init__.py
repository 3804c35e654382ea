"""Remit as tools for the owner's own agent."""
