"""Transcripts on a genome."""
