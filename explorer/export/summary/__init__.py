"""The summary table that a student hands in: a row for each model, with its seeds averaged."""
