"""Leases: expires them. Fences are checked in the write that they guard, not here."""
