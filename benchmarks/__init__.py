"""Speed, measured beside the peers. Nothing here runs as a test."""
