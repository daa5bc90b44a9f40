"""Counts the journeys, and the objects in view, for each interval."""
