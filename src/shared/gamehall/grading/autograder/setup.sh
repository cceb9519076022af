#!/usr/bin/env bash
set -euo pipefail
cd "$(dirname "$0")"
umask 022
export DEBIAN_FRONTEND=noninteractive
apt-get update -qq
apt-get install -qq -y --no-install-recommends python3-venv g++ make cmake default-jdk-headless \
    nodejs libarchive-tools curl ca-certificates

# Ubuntu 22.04 has Node.js 12, which lacks syntax that students use every day.
if ! node -e 'process.exit(parseInt(process.versions.node) < 18 ? 1 : 0)'; then
    releases=https://nodejs.org/dist/latest-v22.x
    processor=$(uname -m | sed 's/x86_64/x64/; s/aarch64/arm64/')
    curl -fsSL "$releases/SHASUMS256.txt" | grep "linux-$processor\.tar\.gz$" >node.sha256
    archive=$(awk '{print $2}' node.sha256)
    curl -fsSLO "$releases/$archive"
    sha256sum --check node.sha256
    tar -xzf "$archive" -C /usr/local --strip-components=1 --no-same-owner
    rm "$archive" node.sha256
fi

python=python3
if ! python3 -c 'import sys; sys.exit(sys.version_info < (3, 11))'; then
    apt-get install -qq -y python3.11-venv
    python=python3.11
fi
# Students' programs use this Python too, so it lies outside of the folder that is closed to them.
"$python" -m venv ../venv
../venv/bin/pip install --quiet -r requirements.txt
