"""The Kafka service. Nothing is imported here, so that its settings load quickly."""
