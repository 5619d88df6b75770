"""The compiled step: a driver that runs a program of stages over blocks of agents, and the builder of that program."""
