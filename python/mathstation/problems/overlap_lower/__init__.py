"""Lower bounds on the minimum-overlap constant."""
