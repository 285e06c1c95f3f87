"""Samples to spectrograms and back: the STFT, bands, blocks, masks and scores."""
