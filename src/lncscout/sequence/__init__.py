"""Transcripts in memory: batches, genetic codes and simulated variants."""
