"""Separation by place in a room, where every frequency reaches the microphones in its own way.

visit.py finds the room, learning.py finds the talkers in it, and model.py separates audio with either.
"""
