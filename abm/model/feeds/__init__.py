"""Ranked feeds, the identity of items, and what a platform can do to them."""
