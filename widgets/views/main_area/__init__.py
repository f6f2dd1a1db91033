"""The heading, the example and the view on show, in the window and in exports."""
