# Runs the action on an example. actionlint reads action.yml only through a workflow that uses it.
name: action

on:
  pull_request:
    paths: [action.yml, scripts/action-*.sh, .github/workflows/action.yml, examples/ztp/**]

permissions:
  contents: read

jobs:
  review:
    runs-on: ubuntu-24.04
    steps:
      - uses: actions/checkout@v7
      - run: rustup update stable
      - id: policies
        uses: ./
        with:
          paths: examples/ztp
          strict: true
      - env:
          PLAN: ${{ steps.policies.outputs.plan }}
        run: test -f "$PLAN"
