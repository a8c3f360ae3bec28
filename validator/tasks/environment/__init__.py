"""`validate env`: what a model file records -> requirements -> a Python -> an environment."""
