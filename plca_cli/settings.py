"""Every default and limit, once."""

VERSION = "0.1.0"

# Limits
MAX_CHANNELS = 64
MIN_RATE, MAX_RATE = 1_000, 768_000
MAX_SAMPLE = 1e12  # far above any scaling in use, and low enough that squared spectra fit in float32
