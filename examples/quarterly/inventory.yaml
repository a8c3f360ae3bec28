name: Wholesale models
defaults:
  rules: monitoring
  format: [html, junit]
  waivers: waivers.yaml
  timeout: 1800
models:
  - name: corporate-pd
    model: model.pkl
    data: extract.parquet
    reference: development.parquet
    config: validation.yaml
