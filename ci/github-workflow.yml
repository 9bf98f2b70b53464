# Copy this to .github/workflows/qmlspec.yml, and fill in the two lines marked below.
# Make the baseline, and renew it after a change that you accept, with
#   qmlspec check my_adapter.py --json qmlspec-baseline.json
name: qmlspec

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

env:
  # Fill in: where qmlspec is. Pin a commit, so that the claims change only when you choose.
  QMLSPEC: git+https://github.com/OWNER/qmlspec@COMMIT
  # Fill in: your adapter.
  IMPLEMENTATION: my_adapter.py
  BASELINE: qmlspec-baseline.json

jobs:
  conformance:
    runs-on: ubuntu-latest
    timeout-minutes: 30
    steps:
      - uses: actions/checkout@v7
        with:
          persist-credentials: false
      - uses: actions/setup-python@v7
        with:
          python-version: "3.12"
      - name: Install
        # Add whatever your adapter imports.
        run: python -m pip install "$QMLSPEC"

      - name: Check, and compare with the baseline
        run: >-
          qmlspec check "$IMPLEMENTATION" --baseline "$BASELINE"
          --json qmlspec-out/report.json --junit qmlspec-out/junit.xml
          --html qmlspec-out/report.html --markdown qmlspec-out/summary.md

      # The later steps matter most when the check has failed.
      - name: Publish the summary
        if: ${{ !cancelled() && hashFiles('qmlspec-out/summary.md') != '' }}
        run: cat qmlspec-out/summary.md >> "$GITHUB_STEP_SUMMARY"

      - name: Keep the reports
        if: ${{ !cancelled() }}
        uses: actions/upload-artifact@v7
        with:
          name: qmlspec
          path: qmlspec-out
