"""The charter as pure functions of recorded facts: no I/O, no clock, nothing from the rest of Remit."""
