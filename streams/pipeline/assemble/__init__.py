"""Gathers sightings into tracks, splits them at leaps, and ends those that have gone unseen."""
