"""Fits the weights that ship with Q-CueGraph, on generated pages. It is not part of the wheel."""
