"""What a report says, and in which order, as blocks that belong to no file format.

Everything is selected, shortened, worded and numbered here. A writer only lays the blocks out.
`blocks` and `spans` hold the types, and `assemble.outline_of` makes the outline of a run.
"""
