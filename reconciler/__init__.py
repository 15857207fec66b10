"""The program: command line, daemon, API, and the loop that runs the controllers."""
