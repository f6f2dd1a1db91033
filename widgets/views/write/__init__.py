"""Writing with one model: a prompt, the next token's chances, and what it attended to."""
