model: {name: Credit card default (Taiwan), use: Example on public data}
data:
  target: default payment next month
  id: ID
  segments: [EDUCATION]
  protected: [SEX, AGE]
decision:
  cutoff: 0.35
  grades: {A: 0.07, B: 0.12, C: 0.2, D: 0.35, E: 0.6, F: 1.0}
features:
  LIMIT_BAL: {label: Credit limit, direction: decreasing, reason: Low credit limit}
  SEX: {label: Sex, categorical: true}
  EDUCATION: {label: Education, categorical: true}
  MARRIAGE: {label: Marital status, categorical: true}
  AGE: {label: Age, direction: none}
  # Statuses -2 and -1 are codes, not numbers of months.
  PAY_0: {label: Arrears now, direction: increasing, special_values: [-2, -1], reason: Late payments}
  PAY_2: {label: Arrears a month ago, direction: increasing, special_values: [-2, -1], reason: Late payments}
  PAY_3: {label: Arrears 2 months ago, direction: increasing, special_values: [-2, -1], reason: Late payments}
  PAY_4: {label: Arrears 3 months ago, direction: increasing, special_values: [-2, -1], reason: Late payments}
  PAY_5: {label: Arrears 4 months ago, direction: increasing, special_values: [-2, -1], reason: Late payments}
  PAY_6: {label: Arrears 5 months ago, direction: increasing, special_values: [-2, -1], reason: Late payments}
  BILL_AMT1: {label: Latest bill, reason: Size of the balance}
  BILL_AMT2: {label: Bill a month ago, reason: Size of the balance}
  BILL_AMT3: {label: Bill 2 months ago, reason: Size of the balance}
  BILL_AMT4: {label: Bill 3 months ago, reason: Size of the balance}
  BILL_AMT5: {label: Bill 4 months ago, reason: Size of the balance}
  BILL_AMT6: {label: Bill 5 months ago, reason: Size of the balance}
  PAY_AMT1: {label: Latest payment, direction: decreasing, reason: Small repayments}
  PAY_AMT2: {label: Payment a month ago, direction: decreasing, reason: Small repayments}
  PAY_AMT3: {label: Payment 2 months ago, direction: decreasing, reason: Small repayments}
  PAY_AMT4: {label: Payment 3 months ago, direction: decreasing, reason: Small repayments}
  PAY_AMT5: {label: Payment 4 months ago, direction: decreasing, reason: Small repayments}
  PAY_AMT6: {label: Payment 5 months ago, direction: decreasing, reason: Small repayments}
