"""A module for each command. Their docstrings and options are the text of --help."""

from . import denoise, edit, learn, rank, regroup, separate

COMMANDS = [separate.separate, edit.edit, denoise.denoise, learn.learn, regroup.regroup, rank.rank]
