"""Learners, the model file and the bundled model."""
