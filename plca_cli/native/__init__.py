"""The Numba core: `kernels` is its source, `loader` compiles it once and calls it, `threads` spreads the calls."""
