"""Controllers and models side by side on the same episodes, with statistics."""
