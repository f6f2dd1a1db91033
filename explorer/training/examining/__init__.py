"""The examiner: a process that tries out a user's code before anything trains on it."""
