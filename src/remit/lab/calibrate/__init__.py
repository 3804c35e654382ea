"""X3: how good the gates are, measured on changes from the repository's own history."""
