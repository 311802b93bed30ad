"""Feature blocks: each file computes one kind of evidence from a transcript."""
