"""The Python face: arrays or paths in, arrays out, through the same code and defaults as the commands."""
