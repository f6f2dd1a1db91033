"""The window around the views: toolbar, menus, files and Present."""
