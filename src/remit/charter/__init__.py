"""What the owner writes, and what seats are told."""
