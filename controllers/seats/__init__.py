"""Seats: the only controller that touches agent processes and their clones."""
