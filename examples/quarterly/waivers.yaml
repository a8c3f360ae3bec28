waivers:
  - finding: early-defaults
    reason: A downturn overlay covers the gap until the model is recalibrated.
    approver: Model risk committee
    expires: 2099-12-31  # far off so that the example keeps working; real waivers should be short
