"""The race: a card for each model, above the live charts."""
