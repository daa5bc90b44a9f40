"""The worker. `worker.py` starts its parts, and each folder here is one of them."""
