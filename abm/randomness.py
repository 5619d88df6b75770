"""Keyed randomness: every stream is a function of the seed, the replicate and a purpose."""

import hashlib

import numpy as np


def derive_key(seed: int, replicate: int, purpose: str) -> int:
    """A 64-bit key that is the same on every machine."""
    digest = hashlib.blake2b(f"{seed}/{replicate}/{purpose}".encode(), digest_size=8).digest()
    return int.from_bytes(digest, "little")


def build_generator(seed: int, replicate: int, purpose: str) -> np.random.Generator:
    return np.random.Generator(np.random.PCG64(derive_key(seed, replicate, purpose)))
