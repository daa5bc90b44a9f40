"""Makes the events that always go out: assignments, route events and notices."""
