"""Loads an untrusted model file without running code of its choosing. See docs/safety.md."""
