"""One file per job. A job does one thing, and its result is facts."""
