"""The mathematics: fields, routes, anomaly scores and grouping. No I/O and no clock."""
