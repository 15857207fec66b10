"""The sandbox: one description of what is allowed, enforced by bubblewrap or by Seatbelt."""
