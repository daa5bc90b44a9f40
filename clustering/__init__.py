"""The mathematics, with no I/O and no clock. `model.py` is its face, and `learning.py` ties the folders together."""
