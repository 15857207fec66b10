"""Land: builds the real merge of each approved change, and moves the base to it."""
