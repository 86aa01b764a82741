# Scores a pull request's entries with the base branch's code and workflow. Of the pull request, only
# the entries are checked out, as data. Nothing from it is installed or run, and the token cannot write.
name: Verify a submission
on:
  pull_request_target:
    paths: ["leaderboard/submissions/**", "leaderboard/reproduced.toml"]
permissions:
  contents: read
jobs:
  verify:
    runs-on: ubuntu-latest
    timeout-minutes: 15
    steps:
      - uses: actions/checkout@v7
        with:
          persist-credentials: false
      - uses: actions/setup-python@v6
        with:
          python-version: "3.11"
      - run: pip install --constraint constraints.txt .
      - name: Fetch the submitted data
        uses: actions/checkout@v7
        with:
          ref: ${{ github.event.pull_request.head.sha }}
          # Without this, checkout refuses a fork's commit here. No later step may run anything under submitted/.
          allow-unsafe-pr-checkout: true
          path: submitted
          fetch-depth: 0 # The next step looks for the commit from which the fork started.
          sparse-checkout: |
            /leaderboard/submissions/
            /leaderboard/reproduced.toml
          sparse-checkout-cone-mode: false
          persist-credentials: false
      - name: Only maintainers mark an entry as reproduced
        if: ${{ !contains(fromJSON('["OWNER", "MEMBER", "COLLABORATOR"]'), github.event.pull_request.author_association) }}
        env:
          BASE: ${{ github.event.pull_request.base.sha }}
        # Three dots: only the pull request's own changes count, so a fork that is behind still passes.
        run: |
          changed=$(git -C submitted diff --name-only --no-renames "$BASE...HEAD" -- leaderboard/reproduced.toml)
          if [ -n "$changed" ]; then
            echo "::error::Only maintainers change $changed. Take it out of this pull request."
            exit 1
          fi
      - name: Recompute every entry
        run: colldate-board verify --board submitted/leaderboard
