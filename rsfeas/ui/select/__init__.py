"""The Select page: the problems that it offers, and what it says about each."""
