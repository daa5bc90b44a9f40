"""Offline grouping: cut recorded tracks into pieces, and gather the pieces into a given number of groups."""
