"""What steers the dog: controllers made of policies, the heuristic, and noisy sensing."""
