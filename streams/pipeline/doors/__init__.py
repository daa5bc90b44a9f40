"""Learns the doors from the journeys, and gives each journey and route its entry and exit."""
