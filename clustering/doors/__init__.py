"""Doors: the places where journeys begin and end. They belong to the camera, and all classes share them."""
