"""Playing episodes, of a flock or of any Gymnasium environment."""
