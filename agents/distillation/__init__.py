"""From a run, or any network in its environment, to a few rules that can be read aloud."""
