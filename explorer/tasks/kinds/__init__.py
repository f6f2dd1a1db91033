"""The kinds of task: a file for each, with its spec and its generator, found by itself."""
