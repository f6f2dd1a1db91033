"""Cross-attention: attention whose keys and values come from the encoder."""
