"""What a model costs, by formula and by stopwatch."""
