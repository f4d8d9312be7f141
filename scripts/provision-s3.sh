#!/bin/sh
# Installs SeaweedFS, the S3 server that test/scale runs against, into .tools/.
set -eu
prefix="$(cd "$(dirname "$0")/.." && pwd)/.tools/seaweedfs"
[ -x "$prefix/bin/weed" ] && exit 0
conda=$(command -v micromamba || command -v mamba || command -v conda) || {
  echo "The S3 tests need micromamba, mamba or conda, to install seaweedfs from conda-forge." >&2
  exit 1
}
"$conda" create --yes --quiet --prefix "$prefix" --override-channels --channel conda-forge seaweedfs >&2
