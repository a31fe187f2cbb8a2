"""Training the two behaviours by Double DQN. Importing `trainer` does not yet import torch."""
