"""The parts of `dereverberate`: prediction.py predicts the late reverberation, and post_filter.py judges the result."""
