"""Procedures that pick one system. They do no I/O."""
