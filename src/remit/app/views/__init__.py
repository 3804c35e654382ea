"""Runs and items as typed data, from which the terminal, the board and MCP all draw.

A view's fields are the JSON that scripts read, so they are only ever added. One that only a front needs is excluded.
"""
