"""Speed and memory, measured side by side. None of this runs in the tests."""
