"""Charts, drawn straight on matplotlib's renderers.

Its Axes take a tenth of a second each to build and draw, and a report has a hundred or more.
"""
