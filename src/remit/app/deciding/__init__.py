"""The owner's decisions and controls. Each records facts, and says what will follow."""
