# The job of nightly.yml, with each distro verified in a job of its own. Only the last job sees the key.
# It takes the same variables and secrets, and a runner must be able to boot each distro of the config.
name: Ship packages, one job a distro

on:
  schedule:
    - cron: "17 2 * * *"
  workflow_dispatch:

permissions:
  contents: read

defaults:
  run:
    shell: bash

jobs:
  plan:
    runs-on: ubuntu-24.04
    outputs:
      distros: ${{ steps.plan.outputs.distros }}
    steps:
      - uses: actions/checkout@v5
      - name: Compile kubesmith
        env:
          GIT: ${{ vars.KUBESMITH_GIT }}
          REV: ${{ vars.KUBESMITH_REV }}
        run: cargo install --locked --git "$GIT" --rev "$REV" --root tool kubesmith
      - name: Pin the newest patches, and list the distros
        id: plan
        run: |
          cp tool/bin/kubesmith .
          ./kubesmith lock
          distros=$(./kubesmith build --locked --dry-run --json | jq -c '[.artifacts[].distro] | unique')
          echo "distros=$distros" >>"$GITHUB_OUTPUT"
      - uses: actions/upload-artifact@v4
        with:
          name: plan
          path: |
            kubesmith
            kubesmith.lock

  verify:
    needs: plan
    runs-on: ubuntu-24.04
    strategy:
      fail-fast: false
      matrix:
        distro: ${{ fromJSON(needs.plan.outputs.distros) }}
    env:
      DISTRO: ${{ matrix.distro }}
    steps:
      - uses: actions/checkout@v5
      - uses: actions/download-artifact@v5
        with:
          name: plan
      - run: sudo install kubesmith /usr/local/bin
      - run: kubesmith build --locked --distro "$DISTRO"
      - run: kubesmith verify dist --markdown "$GITHUB_STEP_SUMMARY"
      # Builds are reproducible, so the records alone need to travel.
      - uses: actions/upload-artifact@v4
        if: ${{ !cancelled() }}
        with:
          name: records-${{ matrix.distro }}
          path: dist/verified

  ship:
    needs: [plan, verify]
    # A minor that has failed must not hold up the others.
    if: ${{ !cancelled() && needs.plan.result == 'success' }}
    runs-on: ubuntu-24.04
    environment: release
    permissions:
      contents: read
      id-token: write
    steps:
      - uses: actions/checkout@v5
      - uses: actions/download-artifact@v5
        with:
          name: plan
      - uses: actions/download-artifact@v5
        with:
          pattern: records-*
          merge-multiple: true
          path: dist/verified
      - run: sudo install kubesmith /usr/local/bin
      - uses: aws-actions/configure-aws-credentials@v5
        with:
          role-to-assume: ${{ vars.AWS_ROLE }}
          aws-region: ${{ vars.AWS_REGION }}
      - name: Ship, and verify only what has no passing record
        env:
          KEY: ${{ secrets.SIGNING_KEY }}
          PASSPHRASE: ${{ secrets.SIGNING_PASSPHRASE }}
        run: kubesmith ship --locked --key <(printenv KEY) --passphrase-file <(printenv PASSPHRASE) | tee -a "$GITHUB_STEP_SUMMARY"
