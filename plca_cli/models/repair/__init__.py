"""Wrappers that turn any fitted model into a repair: confined to some stretches, and sparing the room tone."""
