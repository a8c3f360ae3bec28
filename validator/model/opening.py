"""From the user's MODEL argument to something that can be called."""

from validator.config import ModelSettings
from validator.host.stated import Stated


def stated_in(settings: ModelSettings) -> Stated:
    missing = None if settings.missing is None else float(settings.missing)
    return Stated(settings.task, missing)
