"""Trials that each plant one defect on an otherwise sound model."""

from trials import Trials

from defects import effects, evidence, fairness, feeds, inputs, leaks, performance

TRIALS = Trials(
    trial
    for module in (leaks, evidence, feeds, performance, effects, inputs, fairness)
    for trial in module.TRIALS
)
