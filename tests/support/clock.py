class Clock:
    """Stands in for the `time` module. Sleeping only moves it on."""

    def __init__(self):
        self.now, self.slept = 1_000_000.0, []

    def time(self):
        return self.now

    def sleep(self, seconds):
        self.now += seconds
        self.slept += [seconds] if seconds else []
