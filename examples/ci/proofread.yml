# A GitHub Actions workflow for a repository that has stet-mcp in its devDependencies. Each finding becomes an
# annotation on its line, and any finding fails the job. Words that are right go in stet-words.txt.
name: Proofread
on: pull_request
permissions:
  contents: read
jobs:
  proofread:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-node@v4
        with:
          node-version: 24
      - run: npm ci
      - run: npx --no stet check docs --only spelling --format github
