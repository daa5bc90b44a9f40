"""Sightings in, clean tracks out, in two compiled stages.

`ordering` turns batches into one stream of rows in time order. `tracking` gathers the rows into tracks, and may be
given the stream in any pieces that keep frames whole. `assembler` holds the state of both.
"""
