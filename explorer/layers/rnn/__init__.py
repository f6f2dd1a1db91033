"""The plain recurrent layer, and all that the GRU and the LSTM share with it."""
