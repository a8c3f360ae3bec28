model: {name: Corporate PD, owner: Wholesale credit risk, use: One-year PD of corporate borrowers; simulated data}
data: {id: firm_id, date: statement_date, default_date: defaulted_on, horizon: 12}
decision:
  grades: {A: 0.005, B: 0.01, C: 0.02, D: 0.05, E: 0.1, F: 1.0}
