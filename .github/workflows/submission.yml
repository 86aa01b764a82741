# Scores a pull request's entries with the base branch's code and workflow. Of the pull request, only
# leaderboard/ is fetched, as data. Nothing from it is installed or run, and the token cannot write.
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
      - uses: actions/checkout@v4
        with:
          persist-credentials: false
      - uses: actions/setup-python@v5
        with:
          python-version: "3.11"
      - run: pip install --constraint constraints.txt .
      - name: Fetch the submitted data
        uses: actions/checkout@v4
        with:
          ref: ${{ github.event.pull_request.head.sha }}
          path: submitted
          sparse-checkout: |
            /leaderboard/submissions/
            /leaderboard/reproduced.toml
          sparse-checkout-cone-mode: false
          persist-credentials: false
      - name: Only maintainers mark an entry as reproduced
        if: ${{ !contains(fromJSON('["OWNER", "MEMBER", "COLLABORATOR"]'), github.event.pull_request.author_association) }}
        run: cmp leaderboard/reproduced.toml submitted/leaderboard/reproduced.toml
      - run: colldate-board verify --board submitted/leaderboard
