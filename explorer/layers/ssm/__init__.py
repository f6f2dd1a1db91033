"""The state-space layer."""
