"""Shared widgets and background runs: the only Streamlit code inside the package."""
