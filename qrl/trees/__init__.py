"""Policies as small decision trees: finding them, and writing them out."""
