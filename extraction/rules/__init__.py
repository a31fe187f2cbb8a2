"""Rule models: how they decide, how they read, and how they are stored."""
