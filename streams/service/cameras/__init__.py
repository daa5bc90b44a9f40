"""Applies the internal topic to the cameras that this worker owns, and tells them of silences."""
