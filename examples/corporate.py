"""The demo's portfolio, validated from Python: python examples/corporate.py"""

import validator
from validator.studies.portfolio import fit_model, portfolio

data = portfolio()
development = data[data.statement_date < "2024"]
recent = data[data.statement_date >= "2024"]
config = {
    "model": {"name": "Corporate PD"},
    "data": {"id": "firm_id", "date": "statement_date", "segments": ["sector"]},
    "features": {"debt_to_assets": {"label": "Debt to assets", "direction": "increasing"}},
}
model = fit_model(development)
validation = validator.validate(model, recent, reference=development, config=config, format="html")
print(validation)
print(validation.table("calibration", "grades")[["grade", "grade_pd", "grade_default_rate"]])
