"""Upper bounds on the minimum-overlap constant."""
