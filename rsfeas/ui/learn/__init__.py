"""The Learn page: lessons, a check of the guarantee, and methods side by side."""
