"""M7: the project docs, held against the repository."""
