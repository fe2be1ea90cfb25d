"""What a model reads about a tool and its arguments."""
