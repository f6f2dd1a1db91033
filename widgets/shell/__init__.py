"""What surrounds the views: the toolbar, the heading, notices and files."""
