"""People at a run: the operator and the seats. They act through orders, left at its desk."""
