"""`wayfield run`: a recording goes through the camera pipeline, and the results go to files."""
