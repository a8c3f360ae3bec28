# An illustration of the format. It is nobody's real decision.
decision:
  outcome: approved_with_conditions
  opinion: |
    The model ranks applicants well, and its PDs match the outcomes of the held-out sample. It may be
    used for **home equity applications**, once the conditions below are met.

    Its scores move against the expected direction in several features. The constrained refit in this
    report removes that for a small loss of ranking power, which is worth paying.
  conditions:
    - Refit under monotone constraints, and validate the refit before it is used.
    - Send applications with no bureau record to a person.
people:
  prepared_by: Model validation
  approved_by: Model risk committee
findings:
  - id: no-reject-inference
    title: Declined applicants were ignored
    severity: high
    text: The sample holds only lines that were opened, and the model is to be used on all applicants.
    owner: Retail risk
    due: 2030-06-30
responses:
  expected-direction:
    severity: medium
    owner: Model development
    due: 2030-03-31
    response: The reversals are small for most applicants.
    reply: A reason for a decline must be true of every applicant, so they must go.
  collinear-inputs:
    dismissed: The two counts of enquiries differ only in the last seven days, by design.
chapters:
  - {title: Conceptual soundness, file: soundness.md}
