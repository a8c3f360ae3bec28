from helpers import ROOT, Run, borrowers, cli, logistic, stored

from validator.store import runs

DATA = borrowers()


def level(run):
    return next(f for f in (*run.findings.earlier, *run.findings.findings) if f.id == "pd-level")


def test_a_run_stored_in_format_1_opens_whole():
    folder = ROOT / "tests/stored/format-1"
    run = runs.read_run(folder)

    def within(old, new):
        if isinstance(old, dict):
            return all(key in new and within(value, new[key]) for key, value in old.items())
        return (
            len(old) == len(new) and all(map(within, old, new))
            if isinstance(old, list)
            else old == new
        )

    assert within(stored(folder, "results"), run.results.model_dump(mode="json")) and within(
        stored(folder), run.findings.model_dump(mode="json")
    )
    assert (
        cli("verify", folder) == 0
        and cli("report", folder, "--out", "again", "--format", "html") == 1
    )
    assert level(Run(logistic(), DATA, "calibration,drift", baseline=run)).trend == "closed"
