"""Short rule lists: fitting them to a network, and tuning their numbers against any cost."""
