"""What Remit knows of each ecosystem."""
