"""The push providers, faked strictly, for staging and tests. It shares no code with the real clients."""

from pushadmin.simulator.process import Simulator

__all__ = ["Simulator"]
