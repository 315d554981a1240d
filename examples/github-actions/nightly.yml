# Keeps the repository of kubesmith.toml's [ship] table current.
# Copy it to .github/workflows/ in a repository that holds kubesmith.toml.
#
# Variables:  KUBESMITH_GIT, KUBESMITH_REV  where to get kubesmith, and which commit
#             AWS_ROLE, AWS_REGION          a role that may write to the bucket
# Secrets, in an environment called `release`:  SIGNING_KEY, SIGNING_PASSPHRASE
name: Ship packages

on:
  schedule:
    - cron: "17 2 * * *"
  workflow_dispatch:

defaults:
  run:
    shell: bash

jobs:
  ship:
    # Its kernel has cgroup v2, so it cannot boot el7 or amzn2, and it runs amd64 packages alone.
    runs-on: ubuntu-24.04
    environment: release
    permissions:
      contents: read
      id-token: write
    steps:
      - uses: actions/checkout@v5
      - uses: actions/cache@v4
        id: tool
        with:
          path: tool
          key: kubesmith-${{ vars.KUBESMITH_REV }}
      - name: Compile kubesmith
        if: steps.tool.outputs.cache-hit != 'true'
        env:
          GIT: ${{ vars.KUBESMITH_GIT }}
          REV: ${{ vars.KUBESMITH_REV }}
        run: cargo install --locked --git "$GIT" --rev "$REV" --root tool kubesmith
      - uses: aws-actions/configure-aws-credentials@v5
        with:
          role-to-assume: ${{ vars.AWS_ROLE }}
          aws-region: ${{ vars.AWS_REGION }}
      - name: Ship
        env:
          KEY: ${{ secrets.SIGNING_KEY }}
          PASSPHRASE: ${{ secrets.SIGNING_PASSPHRASE }}
        run: tool/bin/kubesmith ship --update --key <(printenv KEY) --passphrase-file <(printenv PASSPHRASE) | tee -a "$GITHUB_STEP_SUMMARY"
