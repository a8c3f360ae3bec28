# Save as .github/workflows/revalidate.yaml. The store must outlive the job, hence a self-hosted runner with a lasting disk.
name: Quarterly revalidation
on:
  schedule:
    - cron: "0 6 15 1,4,7,10 *"
  workflow_dispatch:
jobs:
  revalidate:
    runs-on: self-hosted
    steps:
      - uses: actions/checkout@v4
      # requirements.txt pins this tool and the library versions that wrote the models.
      - run: python3 -m venv .venv && .venv/bin/pip install -r requirements.txt
      - run: .venv/bin/validate batch inventory.yaml --out /srv/validation/store --as-of "$(date -d "$(date +%Y-%m-01) -1 day" +%F)" --label "$(date +%Y-%m)" --json > summary.json
      - if: always()
        uses: actions/upload-artifact@v4
        with:
          name: summary-with-evidence-ids
          path: summary.json
