"""Runs what the rules ask for: on this machine `alone`, or with others as a `fleet`. Both use the same `queues`."""
