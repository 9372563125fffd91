#!/usr/bin/env bash
# Installs what is missing, and runs every test. Tools that Debian lacks go under target/tools.
set -euo pipefail
cd "$(dirname "$0")/.."

packages=(
  gcc libc6-dev git libvulkan1 mesa-vulkan-drivers libegl1 libgl1-mesa-dri
  glslang-tools glslc spirv-tools vulkan-validationlayers
  chromium firefox-esr curl python3-venv sqlite3
)
command -v npm >/dev/null || packages+=(nodejs npm)
scripts/setup.sh "${packages[@]}"

tools=$PWD/target/tools
PATH=$tools/bin:$PATH
[[ -x $tools/bin/pip ]] || python3 -m venv "$tools"
pip install --quiet --disable-pip-version-check --requirement scripts/requirements.txt
command -v naga >/dev/null || cargo install naga-cli --version 30.0.1 --locked --debug --root "$tools"
if ! PATH=$PATH:/usr/sbin command -v nginx >/dev/null; then
  # Unpacked, since installing the package would start a web server on port 80.
  (cd "$tools" && apt-get download -qq nginx && dpkg-deb --extract nginx_*.deb nginx && cp nginx/usr/sbin/nginx bin)
fi

cargo test --workspace --locked
scripts/test-web.sh "${CARGO_TARGET_DIR:-target}/debug/bench"

rm -rf target/wheels
python scripts/wheel/build.py "${CARGO_TARGET_DIR:-target}/debug/bench" --out target/wheels
scripts/wheel/test.sh target/wheels
