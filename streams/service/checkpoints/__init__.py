"""Cameras' snapshots: in the changelog topic, and in this worker's RocksDB copy of it."""
