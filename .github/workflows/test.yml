name: Test

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

jobs:
  test:
    strategy:
      fail-fast: false
      matrix:
        os: [ubuntu-latest, windows-latest, macos-latest]
    runs-on: ${{ matrix.os }}
    timeout-minutes: 30
    defaults:
      run:
        shell: bash
    env:
      PYTHON: python
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
        with:
          python-version: "3.11"
      - name: Install Xvfb, and torch without CUDA
        if: runner.os == 'Linux'
        run: |
          sudo scripts/system-packages
          python -m venv .venv
          pipx run uv pip install --torch-backend cpu -c constraints.txt torch torchvision
      - name: Lint and test
        if: runner.os == 'Linux'
        run: .ci/run
      # These runners have no OpenGL that napari can rely on.
      - name: Test all but the dock
        if: runner.os != 'Linux'
        run: scripts/test --ignore tests/plugin
