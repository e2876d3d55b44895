# Posts the pending suggestions and open threads of a pull request's documents as a review.
# It expects Stet among the project's devDependencies.
name: Review
on:
  pull_request:
    paths: ["**.stet.json", "**.docx"]
permissions:
  contents: read
  pull-requests: write
jobs:
  review:
    # A pull request from a fork gets a token that cannot write.
    if: github.event.pull_request.head.repo.full_name == github.repository
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v4
        with:
          # Line numbers are those of the branch itself, and --base needs its history.
          ref: ${{ github.event.pull_request.head.sha }}
          fetch-depth: 0
      - uses: actions/setup-node@v4
        with:
          node-version: 24
      - run: npm ci
      - name: Post the review
        env:
          GH_TOKEN: ${{ github.token }}
          BASE: ${{ github.event.pull_request.base.sha }}
          NUMBER: ${{ github.event.pull_request.number }}
        run: |
          npx --no stet review docs --format github --base "$BASE" > "$RUNNER_TEMP/review.json"
          if jq -e '.body != "Nothing is pending."' "$RUNNER_TEMP/review.json"; then
            gh api "repos/$GITHUB_REPOSITORY/pulls/$NUMBER/reviews" --input "$RUNNER_TEMP/review.json" --silent
          fi
