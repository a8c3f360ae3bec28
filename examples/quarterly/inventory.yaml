name: Wholesale models
defaults:
  rules: monitoring
  format: [html, junit]
  waivers: waivers.yaml
  timeout: 1800
models:
  - name: corporate-pd
    model: model.pkl
    data: panel.parquet
    reference: development.parquet
    config: validation.yaml
