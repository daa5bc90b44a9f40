"""Messages in and out: formats, track assembly, the camera pipeline and the Kafka service."""
