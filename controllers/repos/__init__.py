"""Repos: keeps each mirror fetched, when someone needs it to be."""
