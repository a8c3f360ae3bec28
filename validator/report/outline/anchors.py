"""The names by which one part of the report links to another."""

CHANGES = "changes"
SCOPE = "scope"
NOT_ASSESSED = "not-assessed"


def of_finding(number: int | str) -> str:
    return f"finding-{number}"


def of_feature(place: int) -> str:
    return f"feature-{place}"


def of_area(name: str) -> str:
    return f"area-{name}"


def of_check(name: str) -> str:
    return f"check-{name}"
