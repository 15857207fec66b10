"""The one way by which yard's own text leaves the host."""
