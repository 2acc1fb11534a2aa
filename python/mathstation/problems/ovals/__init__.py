"""The ovals problem of Benguria and Loss."""
