"""From a table's text to its examples: cells, then columns, then tokens, then numbers."""
