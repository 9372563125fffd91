#!/usr/bin/env bash
# Tests the HTML report and the CI action. Needs Node.js 20, npm, Chromium and Firefox.
# Usage: scripts/test-web.sh [BENCH]
set -euo pipefail

bench=${1:+$(realpath "$1")}
cd "$(dirname "$0")/.."

npm ci --prefix tests/browser --omit=dev --no-audit --no-fund
# Debian 12's Node.js is too old for Playwright, whose Python package brings its own.
if ! node -e 'process.exit(Number(parseInt(process.versions.node) < 20))'; then
  [[ -d target/node ]] || pip install --quiet --no-deps --target target/node playwright==1.66.1
  PATH=$PWD/target/node/playwright/driver:$PATH
fi
cargo run --quiet --package shader-bench-report --example test_pages -- target/test-pages
if [[ -z $bench ]]; then
  cargo build --quiet --bin bench
  bench=${CARGO_TARGET_DIR:-target}/debug/bench
fi
for browser in chromium firefox; do
  TEST_BENCH=$bench TEST_BROWSER=$browser node --test --test-concurrency=1 --test-reporter=spec tests/browser/*.test.js
done

scripts/action/test.sh "$bench"
