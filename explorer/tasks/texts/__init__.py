"""From a text to its tokens, and the two texts that come with the app."""
