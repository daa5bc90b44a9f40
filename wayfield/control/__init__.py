"""What `wayfield control` shares between its commands: the connection, and how cameras and routes are printed."""
