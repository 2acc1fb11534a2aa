"""What a harness remembers: every candidate, scored by the one evaluator."""
