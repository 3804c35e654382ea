"""From a request to a run, and all that can be found wrong before anything is spent."""
