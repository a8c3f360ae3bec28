"""Simulated data whose truth is known, and what is built on it."""
