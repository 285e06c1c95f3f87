"""`audiosep edit`: a local page for hearing a result and changing it. `server` alone loads the server library."""
