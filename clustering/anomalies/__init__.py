"""Anomalies: detectors measure a track against the baseline, and the rank of each measure makes its score."""
