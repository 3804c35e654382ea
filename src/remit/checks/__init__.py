"""The checks: evidence about a change that needs no model."""
