"""What the owner can do. The command line is a thin front over this."""
