"""`yard init`: a starter spec for the repository at hand."""
