"""Known sounds: what is learned from examples, and how it is stored."""
