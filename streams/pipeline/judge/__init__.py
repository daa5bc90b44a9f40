"""Has the route model judge each track, and learn it."""
