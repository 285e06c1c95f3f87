"""Sound to train on: recorded clips, generated songs, and random scenes made of both."""
