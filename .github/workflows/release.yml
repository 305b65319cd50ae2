# Builds the wheels, the sdist and the archives of the command, and keeps them as artifacts.
name: Release

on:
  push:
    tags: ["v*"]
  workflow_dispatch:

permissions:
  contents: read

defaults:
  run:
    shell: bash

jobs:
  build:
    strategy:
      fail-fast: false
      matrix:
        # The oldest Linux, since an archive needs the glibc that built it.
        runner: [ubuntu-22.04, ubuntu-22.04-arm, macos-15-intel, macos-15, windows-2025]
    runs-on: ${{ matrix.runner }}
    steps:
      - uses: actions/checkout@v5
      - uses: actions/setup-python@v6
        with:
          python-version: "3.11"
      - name: Build the archive
        run: scripts/release-archive dist
      - name: Build the wheel
        uses: PyO3/maturin-action@v1
        with:
          # The container's compiler is not the one that built the archive.
          args: --release --out dist --target-dir target/wheel
          manylinux: "2_28"
      - name: Try the wheel
        run: |
          python -m pip install dist/*.whl
          sharplaw run configs/quickstart.toml --out "$RUNNER_TEMP/quickstart"
          python -c "import sys, sharplaw; print(sharplaw.load(sys.argv[1]))" "$RUNNER_TEMP/quickstart"
      - uses: actions/upload-artifact@v4
        with:
          name: ${{ matrix.runner }}
          path: dist

  sdist:
    runs-on: ubuntu-24.04
    steps:
      - uses: actions/checkout@v5
      - uses: PyO3/maturin-action@v1
        with:
          command: sdist
          args: --out dist
      - uses: actions/upload-artifact@v4
        with:
          name: sdist
          path: dist
