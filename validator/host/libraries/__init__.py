"""All that is known of each modelling library, in one place for each.

To add one, subclass `base.Library` in a new file, list it in `registry.py`, and add the classes
that its pickles name to `guarded/allowed.py`.
"""
