"""Figures and animations built from results. Nothing here imports Streamlit."""
