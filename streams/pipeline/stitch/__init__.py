"""Joins the tracks of one object into its journey, by motion and by where this camera loses tracks.

Each track is a *piece*. A piece waits until all that could follow it is known, and then gets one successor or none.
"""
