"""The processes that load torch: starting them, talking to them, and where they stopped."""
