"""Files: atomic writing, and reading that names a damaged file in one line."""
