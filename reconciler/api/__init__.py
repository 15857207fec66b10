"""The two listeners, and what each API method does."""
