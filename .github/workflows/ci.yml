name: CI

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

concurrency:
  group: ${{ github.workflow }}-${{ github.ref }}
  cancel-in-progress: true

jobs:
  linux:
    runs-on: ubuntu-24.04
    timeout-minutes: 20
    strategy:
      fail-fast: false
      matrix:
        preset: [debug, release, shipping, asan, tsan]
    steps:
      - uses: actions/checkout@v4
      - run: sh cmake/dev.sh install ninja-build pkg-config libatomic-ops-dev check libchipmunk-dev
      - name: Leave room for the sanitizers' shadow memory
        run: sudo sysctl vm.mmap_rnd_bits=28
      - run: cmake --workflow --preset ${{ matrix.preset }}

  windows:
    runs-on: windows-2022
    timeout-minutes: 30
    strategy:
      fail-fast: false
      matrix:
        preset: [msvc, msvc-shipping, clang-cl, clang-cl-shipping]
    steps:
      - uses: actions/checkout@v4
      - name: Build and test in a developer shell
        shell: pwsh
        run: |
          $studio = & "${env:ProgramFiles(x86)}\Microsoft Visual Studio\Installer\vswhere.exe" -latest -property installationPath
          & "$studio\Common7\Tools\Launch-VsDevShell.ps1" -Arch amd64 -HostArch amd64 -SkipAutomaticLocation
          # Visual Studio's own vcpkg insists on a baseline; the runner's does not.
          $env:VCPKG_ROOT = $env:VCPKG_INSTALLATION_ROOT
          cmake --workflow --preset ${{ matrix.preset }}

  debian:
    runs-on: ubuntu-24.04
    container: debian:12
    timeout-minutes: 30
    strategy:
      fail-fast: false
      matrix:
        stages: [format tidy analyse, docs abi layers, models, heavy, rules coverage, package bench, lto clang musl, aarch64, mingw clang-cl]
    steps:
      - uses: actions/checkout@v4
      - run: sh .ci/run ${{ matrix.stages }}

  cross-link:
    runs-on: ubuntu-24.04
    timeout-minutes: 15
    steps:
      - uses: actions/checkout@v4
      - uses: mamba-org/setup-micromamba@v2
      - run: sh .ci/run cross-link

  workflows:
    runs-on: ubuntu-24.04
    timeout-minutes: 5
    steps:
      - uses: actions/checkout@v4
      - uses: docker://rhysd/actionlint:1.7.7
