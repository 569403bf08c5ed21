"""Stored replications, the executors that make them, and the one driver of all procedures."""
