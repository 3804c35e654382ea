"""Runs on throw-away repositories."""
