"""A run as web pages: the live dashboard, and the static site that `export` writes."""
