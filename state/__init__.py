"""The store, and the rules that every write to it obeys."""
