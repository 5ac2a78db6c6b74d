# shellcheck shell=bash
# The Debian 12 packages that Ridgeline needs, and the means to install them.

# shellcheck disable=SC2034 # Read by the scripts that source this one.
BUILD_PACKAGES=(
  g++ cmake ninja-build ccache pkgconf
  libgrpc++-dev libprotobuf-dev protobuf-compiler protobuf-compiler-grpc libabsl-dev
  libeigen3-dev libhwy-dev libxxhash-dev libgdal-dev proj-data
  libgeos-dev libosmium2-dev libbz2-dev libexpat1-dev zlib1g-dev libtinygltf-dev libtinyobjloader-dev
  libpng-dev libtiff-dev
  libepoxy-dev libegl1 libopengl0 libegl-mesa0 libgl1-mesa-dri
  prometheus-cpp-dev libcivetweb-dev libcpp-httplib-dev libbrotli-dev
  libcli11-dev libspdlog-dev nlohmann-json3-dev
  libembree-dev libboost-dev libbullet-dev libfcl-dev libgtest-dev libgmock-dev
)

install_missing() {
  if ! command -v dpkg-query >/dev/null; then
    echo "This is not Debian, so nothing is installed. Ridgeline needs the equivalents of: $*" >&2
    return
  fi
  # A package counts if it is there, or if another provides it.
  local present package missing=()
  present=" $(dpkg-query -W -f='${db:Status-Status} ${Package} ${Provides}\n' |
    sed -n 's/^installed //p' | tr ',\n' '  ') "
  for package in "$@"; do
    [[ $present == *" $package "* ]] || missing+=("$package")
  done
  ((${#missing[@]} > 0)) || return 0

  echo "Missing packages: ${missing[*]}" >&2
  local as_root=(env DEBIAN_FRONTEND=noninteractive)
  if ((EUID != 0)); then
    if ! command -v sudo >/dev/null; then
      echo "Install them as root with apt-get, and run this again." >&2
      return 1
    fi
    as_root=(sudo "${as_root[@]}")
  fi
  echo "Installing them with apt." >&2
  "${as_root[@]}" apt-get update -qq
  "${as_root[@]}" apt-get install -qq --no-install-recommends "${missing[@]}" >/dev/null
}
