"""The training of every network that audiosep ships. `python -m training --help` says how to run it."""
