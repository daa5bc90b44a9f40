"""How all state is stored: tables with named fields, inside versioned documents that migrations bring up to date."""
