"""Makes the events that always go out: assignments, journeys, notices, and those of routes and doors."""
