"""Reaching Kafka: settings, clients, topics and access rights. Nothing is imported here, so settings load quickly."""
