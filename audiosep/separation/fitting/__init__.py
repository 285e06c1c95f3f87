"""Finding components in a sample of a recording: blind, or around dictionaries."""
