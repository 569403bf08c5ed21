"""What the Walks page shows: the real paths behind a verdict, and their story in words."""
