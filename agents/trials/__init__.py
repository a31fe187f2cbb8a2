"""`Trials` that play rule lists, on flocks and in any Gymnasium environment."""
