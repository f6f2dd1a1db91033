"""What each kind of picture says to a screen reader, worked out from the data that it draws."""
