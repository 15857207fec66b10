"""Types shared by every layer: spec kinds, stored records and API messages."""
