"""Ulm and Brändle's online clustering of tracks as vector fields. Start with `clusterer.py`."""
