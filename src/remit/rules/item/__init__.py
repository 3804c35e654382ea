"""The parts of one item. `state.Item` puts them together."""
