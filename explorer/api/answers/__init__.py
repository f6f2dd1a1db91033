"""What the instruments give: numbers, with the names of their axes and a figure."""
