# Scores a pull request's entries with the base branch's code. Of the pull request, only the entries
# are checked out, as data. The job is given no secret, and its token cannot write.
#
# GitHub takes this file from the pull request, so the check means nothing if that changes .github/.
name: Verify a submission
on:
  pull_request:
    paths: ["leaderboard/submissions/**", "leaderboard/reproduced.toml"]
permissions:
  contents: read
jobs:
  verify:
    runs-on: ubuntu-latest
    timeout-minutes: 15
    steps:
      - name: Fetch the base branch's code
        uses: actions/checkout@v7
        with:
          ref: ${{ github.event.pull_request.base.sha }}
          persist-credentials: false
      - uses: actions/setup-python@v6
        with:
          python-version: "3.11"
      - run: pip install --constraint constraints.txt .
      # No later step may run anything under submitted/.
      - name: Fetch the submitted data
        uses: actions/checkout@v7
        with:
          ref: ${{ github.event.pull_request.head.sha }}
          path: submitted
          fetch-depth: 0 # The next step looks for the commit from which the fork started.
          sparse-checkout: |
            /leaderboard/submissions/
            /leaderboard/reproduced.toml
          sparse-checkout-cone-mode: false
          persist-credentials: false
      - name: A submission changes nothing but entries
        if: ${{ !contains(fromJSON('["OWNER", "MEMBER", "COLLABORATOR"]'), github.event.pull_request.author_association) }}
        env:
          BASE: ${{ github.event.pull_request.base.sha }}
        # Three dots: only the pull request's own changes count, so a fork that is behind still passes.
        run: |
          others=$(git -C submitted diff --name-only --no-renames "$BASE...HEAD" -- . ':!leaderboard/submissions')
          if [ -n "$others" ]; then
            echo "::error::A submission may change only leaderboard/submissions. Take the files below out of it."
            while read -r path; do echo "- $path"; done <<< "$others"
            exit 1
          fi
      - name: Recompute every entry
        run: colldate-board verify --board submitted/leaderboard
