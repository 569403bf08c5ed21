"""Procedures that decide whether systems meet thresholds. They do no I/O."""
