"""GitOps: Sources pull specs from git, and apply them as `yard apply` would."""
