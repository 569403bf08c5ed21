"""A review meeting on several screens: the chair's invitations, and the guests' page."""
