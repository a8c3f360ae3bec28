"""All that touches a model's own objects. It runs in the model's interpreter, without our install.

So it keeps to Python 3.8, and needs only numpy, pandas and the model's libraries. The same holds
for what it imports from this package; tests/model/test_generations.py runs it so.
"""
