"""Independent controllers that make the host match the specs. They meet only in the store."""
