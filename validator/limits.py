"""Sizes past which input is refused, each well above real use; and the size below which a group is
not shown."""

COLUMNS = 10_000
FEATURES = 2_000
LEVELS = 100_000
MODEL_BYTES = 2 * 1024**3  # after decompression
WORKBOOK_BYTES = 2 * 1024**3  # after decompression
POINTS_TABLE_ROWS = 50_000
HEADER_SEARCH_ROWS = 50
IMAGE_BYTES = 500_000
WORD_TEMPLATE_BYTES = 100 * 1024**2  # after decompression
CHAPTER_BYTES = 1024**2
YAML_BYTES = 1024**2
YAML_DEPTH = 20
YAML_VALUES = 200_000  # after aliases are expanded

SMALLEST_GROUP = 10  # borrowers
