"""The worker's read-only pages: the cameras, and each one's live map and recent alerts."""
