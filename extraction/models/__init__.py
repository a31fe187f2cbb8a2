"""What decides: inputs, networks and ensembles, with their files and compiled form."""
