"""What each page shows. A page is a function of a `View`, and has a template of its name."""
