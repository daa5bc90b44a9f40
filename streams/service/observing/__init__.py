"""What shows how the worker is doing: metrics, health, and the data behind the pages."""
