"""`yard demo`: a throwaway repository and yard, run through the real daemon."""
