"""X2: whether one rule changes what a builder makes."""
