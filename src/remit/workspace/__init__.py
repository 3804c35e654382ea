"""A checkout in a sandbox, in which the owner's commands work as they do at home."""
