"""An experiment repeated for each value of one or two settings. Only workers load torch."""
