"""Which checks run, and with what parameters."""

from collections.abc import Sequence
from dataclasses import dataclass

from validator.checks import BUILT_IN, Check, Parameters
from validator.config import Settings
from validator.errors import InputError, did_you_mean
from validator.usercode import importing
from validator.yamlfile import Document


@dataclass(frozen=True)
class Planned:
    check: Check
    parameters: Parameters


def catalogue(settings: Settings) -> dict[str, Check]:
    """The built-in checks, and the user's own."""
    checks = dict(BUILT_IN)
    for reference in settings.custom_checks:
        found = importing.import_name(reference)
        if not isinstance(found, Check):
            raise InputError(
                f"{reference} is not a check. Decorate the function with validator.checks.check."
            )
        if found.name in checks:
            raise InputError(f"{reference}: there is already a check named '{found.name}'.")
        checks[found.name] = found
    return checks


def choose(
    checks: dict[str, Check],
    settings: Settings,
    config: Document,
    by_pack: dict[str, bool],
    only: Sequence[str],
    skip: Sequence[str],
) -> tuple[Planned, ...]:
    """The command line overrules the config, which overrules the rule pack."""
    _refuse_unknown("--only", only, checks)
    _refuse_unknown("--skip", skip, checks)
    wanted = {name: by_pack.get(name, check.by_default) for name, check in checks.items()}
    parameters = {}
    for name, entry in settings.checks.items():
        if name not in checks:
            raise config.error(("checks", name), "unknown check." + did_you_mean(name, checks))
        wanted[name] = entry is not False
        if isinstance(entry, dict):
            parameters[name] = config.parse(checks[name].parameters, entry, ("checks", name))
    if only:
        wanted = {name: name in only for name in checks}
    return tuple(
        Planned(check, parameters.get(name) or check.parameters())
        for name, check in checks.items()
        if wanted[name] and name not in skip
    )


def _refuse_unknown(option: str, names: Sequence[str], checks: dict[str, Check]) -> None:
    for name in names:
        if name not in checks:
            raise InputError(f"{option}: there is no check '{name}'." + did_you_mean(name, checks))
