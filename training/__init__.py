"""Builds the bundled model: `python -m training CORPUS`."""
