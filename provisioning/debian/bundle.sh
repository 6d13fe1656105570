#!/bin/bash
# Gather all that install.sh needs into a folder, for a machine with no network.
# Run it on the same Debian release and architecture, with python3-venv and apt-utils installed.
set -euo pipefail

if [[ $# != 1 || -e $1 ]]; then
    echo "usage: bundle.sh NEW_FOLDER" >&2
    exit 2
fi
top=$(realpath "$(dirname "$0")/../..")
out=$(realpath --canonicalize-missing "$1")
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT

mkdir -p "$out/provisioning" "$out/debs" "$scratch/lists/partial" "$scratch/archives/partial"
cp -r "$top/provisioning/debian" "$out/provisioning/"
cp -r "$top/systemd" "$out/"

echo "Debian's packages"
# With an empty list of what is installed, apt fetches every dependency.
touch "$scratch/status"
apt=(apt-get -qq -o "Dir::State::status=$scratch/status" -o "Dir::State::lists=$scratch/lists"
    -o "Dir::Cache=$scratch" -o "APT::Sandbox::User=$(id -un)" -o Debug::NoLocking=true)
mapfile -t packages < <(awk '!/^#/ {print $2}' "$top/provisioning/debian/packages")
"${apt[@]}" update
"${apt[@]}" install --download-only --no-install-recommends systemd-sysv "${packages[@]}"
cp "$scratch"/archives/*.deb "$out/debs/"
(cd "$out/debs" && apt-ftparchive packages . >Packages)

echo "The application and its locked dependencies"
python3 "$top/provisioning/wheels.py" "$out/wheels"

echo "The pose model and the Kinect's binding"
python3 -m venv "$scratch/tools"
"$scratch/tools/bin/pip" -q download --no-deps --only-binary=:all: --python-version 3.11 \
    --dest "$out/pose" mediapipe==0.10.21
# The binding compiles against libfreenect2, so it can be built only where that is installed.
if pkg-config --exists freenect2 2>/dev/null; then
    "$scratch/tools/bin/pip" -q wheel --no-deps --wheel-dir "$out/drivers" freenect2==0.2.3
else
    echo "libfreenect2 is not installed here, so this bundle serves a hub or a webcam, and not a Kinect."
fi
echo "Made $out. On the new machine, run: sudo bash $(basename "$out")/provisioning/debian/install.sh kiosk"
