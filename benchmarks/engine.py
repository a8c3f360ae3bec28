"""The scorers against their fastest peers, side by side.

    python benchmarks/engine.py [--kinds xgboost --sizes large]

Needs the 'test' extra and woodelf-explainer. Compilation and imports are warmed up on both sides,
except for the command.
"""

import argparse
import contextlib
import io
import pickle
import subprocess
import sys
import tempfile
import warnings
from pathlib import Path

import numpy as np
import pygam
from sklearn.inspection import partial_dependence, permutation_importance
from workloads import KINDS, SIZES, fit, print_head, print_row, samples, timed

from validator.analysis.attribution import permutation_drops, shuffles
from validator.analysis.scorer import scorer_of
from validator.measuring.measure import open_context
from validator.methods import glm
from validator.methods.arrays import quantiles
from validator.methods.interactions import h_statistics
from validator.methods.links import Link
from validator.methods.splines import spline_table, step_of
from validator.plan.fresh import Work
from validator.plan.request import Request


def quietly(work):
    with contextlib.redirect_stdout(io.StringIO()), contextlib.redirect_stderr(io.StringIO()):
        return timed(work)


class Case:
    def __init__(self, kind, size):
        self.name, self.full = f"{kind}, {size}", (kind, size) == ("xgboost", "large")
        self.development, self.validation = samples(*SIZES[size], categories=kind == "one-hot")
        self.model, self.X = fit(kind, self.development), self.validation.drop(columns="default")
        request = Request(self.model, self.validation)
        self.ctx = open_context(Work(request, request.settings()[0]))
        self.scorer, self.rows = scorer_of(self.ctx), self.ctx.data.X
        self.woodelf = kind in ("xgboost", "lightgbm")

    def report(self, work, ours, peer, theirs, target="", note=""):
        print_row(
            self.name,
            work,
            ours,
            peer,
            theirs,
            f"{theirs / ours:.1f}",
            target if self.full else "",
            note,
        )

    def sweep(self):
        numeric = [j for j, kind in enumerate(self.ctx.kinds) if not kind.categorical]
        grids = {
            j: np.unique(quantiles(self.rows[:, j], np.linspace(0.01, 0.99, 50))) for j in numeric
        }

        def every_curve(_, curves):
            return {j: self.scorer.link.output(curve).sum(axis=0) for j, curve in curves.items()}

        ours, parts = timed(lambda: self.scorer.sweep(self.rows, grids, every_curve))
        asked = numeric if self.full or len(self.rows) < 5000 else numeric[:3]
        theirs, found = timed(
            lambda: [
                partial_dependence(
                    self.model,
                    self.X,
                    [j],
                    custom_values={j: grids[j]},
                    method="brute",
                    kind="both",
                )["average"][0]
                for j in asked
            ]
        )
        theirs *= sum(map(len, grids.values())) / sum(len(grids[j]) for j in asked)
        gap = max(
            np.abs(sum(part[j] for part in parts) / len(self.rows) - pdp).max()
            for j, pdp in zip(asked, found, strict=True)
        )
        self.report(
            "PDP and ICE",
            ours,
            "scikit-learn",
            theirs,
            50,
            f"gap {gap:.0e}" + "; peer scaled from 3 features" * (asked != numeric),
        )
        self.scikit_sweep = theirs
        if self.woodelf:
            from woodelf.pdp import woodelf_pdp

            self.report(
                "PDP and ICE",
                ours,
                "woodelf",
                quietly(lambda: woodelf_pdp(self.model, self.X, k=50))[0],
                2,
                "peer: log-odds averages only",
            )

    def permutation(self):
        plan = shuffles(self.ctx.data.rows, True, np.random.default_rng(0))
        self.scorer.swapped(self.rows[:5], [self.rows[:5]])
        ours = timed(lambda: permutation_drops(self.scorer, plan))[0]
        theirs = timed(
            lambda: permutation_importance(
                self.model, self.X, self.validation["default"], scoring="roc_auc", n_repeats=5
            )
        )[0]
        self.report("Permutation importance", ours, "scikit-learn", theirs, 5)

    def shapley(self):
        self.scorer.shapley(self.rows[:5], self.rows[:5])
        count, others = self.scorer.shapley_sizes()
        rows, background = self.rows[:count], self.rows[:others]
        ours, (values, _) = timed(lambda: self.scorer.shapley(rows, background))
        sizes = f"{len(rows):,} rows by {len(background):,}"
        if self.woodelf:
            from woodelf import WoodelfExplainer

            theirs, found = quietly(
                lambda: WoodelfExplainer(self.model, self.X[:others]).shap_values(
                    self.X[:count], verbose=False
                )
            )
            self.report(
                "Interventional SHAP",
                ours,
                "woodelf",
                theirs,
                10,
                f"{sizes}; gap {np.abs(values - found).max():.0e}",
            )
        elif self.name.startswith("forest"):
            import shap

            theirs = quietly(
                lambda: shap.TreeExplainer(self.model, background).shap_values(
                    rows, check_additivity=False
                )
            )[0]
            self.report("Interventional SHAP", ours, "shap", theirs, note=sizes)
        else:
            print_row(self.name, "Interventional SHAP", ours, "none", "", "", "", sizes)

    def interactions(self):
        h_statistics(self.scorer, self.rows[:20])
        most, count = self.scorer.interaction_sizes(len(self.rows))
        rows = self.rows[:most]
        donors = [np.random.default_rng(seed).permutation(rows) for seed in range(count)]
        ours, found = timed(lambda: h_statistics(self.scorer, rows, donors))
        sizes = f"{len(found.pairs)} pairs on {len(rows):,} rows"
        if self.woodelf:
            from woodelf.pdp import woodelf_pdp_joint

            self.report(
                "H²",
                ours,
                "woodelf",
                quietly(lambda: woodelf_pdp_joint(self.model, self.X, k=5))[0],
                3,
                f"{sizes}; peer: 5-point joint PDPs",
            )
        else:
            print_row(self.name, "H²", ours, "none", "", "", "", sizes)

    def gam(self):
        X, y = (
            self.development.drop(columns="default").to_numpy(),
            self.development["default"].to_numpy(),
        )

        def ours():  # pygam's defaults: 20 splines over the range, and a penalty of 0.6
            columns = [spline_table(20)[step_of((x - x.min()) / np.ptp(x))] for x in X.T]
            design = np.hstack([np.ones((len(X), 1), np.float32), *columns])
            penalties = np.append(0, np.tile([0] + [0.6] * 18, X.shape[1]))
            return Link("log-odds").output(
                design
                @ glm.fit(
                    design, y, np.ones(len(y)), Link("log-odds"), penalties
                ).coefficients.astype("f4")
            )

        seconds, predicted = timed(ours)
        theirs, fitted = quietly(lambda: pygam.LogisticGAM().fit(X, y))
        self.report(
            "Spline GAM",
            seconds,
            "pygam",
            theirs,
            5,
            f"gap {np.abs(predicted - fitted.predict_proba(X)).max():.0e}",
        )

    def command(self):
        with tempfile.TemporaryDirectory() as folder:
            Path(folder, "model.pkl").write_bytes(pickle.dumps(self.model))
            self.validation.to_parquet(Path(folder, "data.parquet"))
            self.development.to_parquet(Path(folder, "reference.parquet"))
            start = [
                sys.executable,
                "-m",
                "validator",
                "model.pkl",
                "data.parquet",
                "--reference",
                "reference.parquet",
                "--quiet",
            ]
            five = [
                "--only",
                "monotonicity,pdp_ale,interactions,importance,shap",
                "--format",
                "html",
            ]
            for work, options, target in [
                ("Command, five checks", five, 8),
                *[("Command, default checklist with PDF", [], 3)] * self.full,
            ]:
                seconds, done = timed(
                    lambda options=options: subprocess.run([*start, *options], cwd=folder)
                )
                self.report(
                    work,
                    seconds,
                    "scikit-learn's sweep",
                    self.scikit_sweep,
                    target,
                    f"exit {done.returncode}",
                )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--kinds", nargs="+", choices=KINDS, default=KINDS)
    parser.add_argument("--sizes", nargs="+", choices=SIZES, default=["large", "small"])
    chosen = parser.parse_args()
    warnings.simplefilter("ignore")
    print_head("Model", "Work", "Ours (s)", "Peer", "Peer (s)", "Ratio", "Target", "Notes")
    for kind in chosen.kinds:
        for size in chosen.sizes:
            case = Case(kind, size)
            for step in (
                case.sweep,
                case.permutation,
                case.shapley,
                case.interactions,
                *[case.gam] * (kind == "xgboost"),
                case.command,
            ):
                step()
