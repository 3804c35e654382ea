"""Runs and items as typed data, from which the terminal, the board and MCP all draw."""
