"""ENDS (Wang and You, arXiv:2606.21889), reconstructed: one procedure, and a file a problem."""
