"""The holder: one small process per seat that owns the agent's terminal and outlives the daemon.

The daemon uses `client`. The rest runs in the holder, which imports neither pydantic nor psutil.
"""
