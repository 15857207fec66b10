"""The machine, for every controller to use: processes, jobs and git."""
