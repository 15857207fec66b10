"""Work: verifies what seats hand in, and looks after each item between seats."""
