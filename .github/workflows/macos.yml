name: macOS

on:
  pull_request:
  push:
    branches: [main]

permissions:
  contents: read

jobs:
  srt:
    runs-on: macos-latest
    timeout-minutes: 25
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - uses: actions/setup-python@v6
        with:
          python-version: "3.12"
      - uses: actions/setup-node@v5
        with:
          node-version: 22
      - run: brew install ripgrep
      - run: scripts/smoke
