"""Rewrites the parts of the manual that follow from declarations: make docs"""

import re
from pathlib import Path

from validator import config, review
from validator.checks import BUILT_IN
from validator.policy import rules
from validator.tasks.inventory import Entry
from validator.tasks.manual import describe_check, describe_fields


def keys(**sections):
    return "\n\n".join(
        f"### {title}\n\n" + "\n".join(describe_fields(kind)) for title, kind in sections.items()
    )


PARTS = {
    "checks.md": "\n\n".join(map(describe_check, BUILT_IN.values())),
    "config.md": keys(
        **{
            "Top level": config.Settings,
            "model": config.ModelSettings,
            "model.calibration": config.Calibration,
            "data": config.DataSettings,
            "data.points": config.PointsScale,
            "data.split": config.Split,
            "against": config.Against,
            "decision": config.Decision,
            "features.NAME": config.FeatureSettings,
            "narrative": config.Narrative,
            "report": config.ReportSettings,
        }
    ),
    "review-file.md": keys(
        **{
            "Top level": review.Review,
            "decision": review.ReviewDecision,
            "A finding of your own": review.OwnFinding,
            "A chapter": review.Chapter,
        }
    ),
    "rules.md": keys(
        **{"A pack": rules.Pack, "A rule": rules.Rule, "A condition": rules.Condition}
    ),
    "revalidation.md": keys(**{"Keys of a waiver": config.Waiver}),
    "inventory.md": keys(**{"Keys of an inventory's model": Entry}),
}


def current(name):
    """The page as it should be: everything after the marker is generated."""
    text = Path(__file__).with_name(name).read_text("utf-8")
    return re.sub(
        r"(<!-- generated.*?-->\n).*",
        lambda found: f"{found[1]}\n{PARTS[name]}\n",
        text,
        flags=re.DOTALL,
    )


if __name__ == "__main__":
    for page in PARTS:
        Path(__file__).with_name(page).write_text(current(page), "utf-8")
