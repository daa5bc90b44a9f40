"""Reads the trackers' topics, decodes their messages, and writes them to the internal topic, keyed by camera."""
