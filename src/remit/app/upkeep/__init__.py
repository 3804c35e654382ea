"""Setting a repository up, and keeping its docs, memory and agent files."""
