"""Upper bounds on the sign uncertainty constant."""
