name: release

on:
  push:
    tags: ["v*"]

permissions:
  contents: read

jobs:
  test:
    uses: ./.github/workflows/test.yml

  release:
    needs: test
    runs-on: ubuntu-latest
    timeout-minutes: 60
    permissions:
      contents: write
      packages: write
    steps:
      - uses: actions/checkout@v7
        with: { fetch-depth: 0, persist-credentials: false }
      - uses: actions/setup-go@v7
        with: { go-version: "1.26", check-latest: true, cache: false }
      - uses: docker/login-action@v4
        with:
          registry: ghcr.io
          username: ${{ github.actor }}
          password: ${{ github.token }}
      - uses: goreleaser/goreleaser-action@v7
        with: { version: v2.11.2, args: release --clean }
        env:
          GITHUB_TOKEN: ${{ github.token }}
          HOMEBREW_TAP_TOKEN: ${{ secrets.HOMEBREW_TAP_TOKEN }}
      - name: Publish the chart
        run: |
          version=${GITHUB_REF_NAME#v}
          helm package chart --version "$version" --app-version "$version" --destination dist
          helm push "dist/mcptool-$version.tgz" oci://ghcr.io/mcptool/charts
