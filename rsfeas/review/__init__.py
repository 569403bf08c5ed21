"""What a review meeting asks of a study. Only `settling` simulates."""
