"""Seeing to it that runs are carried on, and that their owner hears of them."""
