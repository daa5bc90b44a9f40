"""Says what a topic or a file holds, and which settings it needs."""
