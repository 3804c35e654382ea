"""X1: agents with incompatible goals for one resource, with no charter, with its text, and with it enforced."""
