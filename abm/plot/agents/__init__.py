"""Figures of individual agents: the distribution of credence, the network and the animation."""
