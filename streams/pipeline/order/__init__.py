"""Turns batches into one stream of usable rows in time order, without repeats, on a clock that can be trusted."""
