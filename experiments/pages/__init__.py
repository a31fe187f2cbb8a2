"""Single-file pages that work offline. Their templates, styles and scripts are in `assets`."""
