"""Benchmarks of the installed `yard` and its real daemon, side by side with its peers."""
