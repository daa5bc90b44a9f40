"""Reads a recording, of whatever kind, into the batches that the camera pipeline takes."""
