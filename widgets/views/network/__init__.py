"""The chosen model as a live diagram, which can also be built on."""
