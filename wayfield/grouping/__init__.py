"""`wayfield group`: a file of tracks in, groups.csv and a report out."""
