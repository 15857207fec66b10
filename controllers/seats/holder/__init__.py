"""The holder: one small process per seat that owns the agent's terminal and outlives the daemon.

The daemon and the command line use `client`, which uses `identity`. The rest runs in the holder,
which imports neither pydantic nor psutil.
"""
