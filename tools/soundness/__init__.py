"""Checks both passes against real runs of random programs."""
