"""Evidence about changes and commits that anyone may have made."""
