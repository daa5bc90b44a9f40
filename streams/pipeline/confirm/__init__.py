"""Makes findings on open tracks last, so that an alert and its track's assignment agree."""
