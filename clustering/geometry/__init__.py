"""Lines, paths, and the scale that turns a camera's units into scene units."""
