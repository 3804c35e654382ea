"""One item, taken apart."""
