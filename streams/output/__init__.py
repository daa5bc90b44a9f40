"""How events are written for others to read: their Kafka headers, and the formats of SIEMs."""
