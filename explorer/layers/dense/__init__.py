"""The dense layer: one MLP over the whole sequence."""
