# shellcheck shell=bash
# The Debian 12 packages that Ridgeline needs, and the means to install them.

# shellcheck disable=SC2034 # Read by the scripts that source this one.
BUILD_PACKAGES=(
  g++ cmake ninja-build ccache pkgconf
  libgrpc++-dev libprotobuf-dev protobuf-compiler protobuf-compiler-grpc libabsl-dev
  libeigen3-dev libhwy-dev libxxhash-dev libgdal-dev proj-data
  libgeos-dev libosmium2-dev libbz2-dev libexpat1-dev zlib1g-dev libtinygltf-dev libtinyobjloader-dev
  libicu-dev libpng-dev libcairo2-dev libtiff-dev libgeotiff-dev
  libepoxy-dev libegl1 libopengl0 libegl-mesa0 libgl1-mesa-dri
  prometheus-cpp-dev libcivetweb-dev libcpp-httplib-dev libbrotli-dev
  libtcmalloc-minimal4 libcli11-dev libspdlog-dev libssl-dev libtomlplusplus-dev nlohmann-json3-dev
  libgeographiclib-dev libpcap-dev libtins-dev libjs-leaflet
  libembree-dev libboost-dev libbullet-dev libfcl-dev libgtest-dev libgmock-dev
)

# shellcheck disable=SC2034
PYTHON_PACKAGES=(
  python3-grpcio python3-protobuf python3-numpy python3-pip python3-setuptools python3-wheel
)
# The openssl command makes the tests' certificates, and HAProxy needs the libraries.
# shellcheck disable=SC2034
TEST_PACKAGES=(
  openssl liblua5.3-0 libopentracing-c-wrapper0 "${PYTHON_PACKAGES[@]}" python3-pytest
  python3-selenium chromium chromium-driver fonts-dejavu-core tshark nodejs npm
  default-jdk-headless protobuf-compiler-grpc-java-plugin libgrpc-java libprotobuf-java libguava-java
  libnetty-java libperfmark-java libgoogle-gson-java libgeronimo-annotation-1.3-spec-java
)
# shellcheck disable=SC2034
SANITIZER_PACKAGES=(clang-19 libclang-rt-19-dev llvm-19)

as_root() {
  local sudo=()
  ((EUID == 0)) || sudo=(sudo)
  "${sudo[@]}" env DEBIAN_FRONTEND=noninteractive "$@"
}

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
  if ((EUID != 0)) && ! command -v sudo >/dev/null; then
    echo "Install them as root with apt-get, and run this again." >&2
    return 1
  fi
  echo "Installing them with apt." >&2
  as_root apt-get update -qq
  as_root apt-get install -qq --no-install-recommends "${missing[@]}" >/dev/null
}

# Installing these would start their daemons, so the tests use copies that are only unpacked.
unpack_test_servers() {
  local folder=$PWD/build/tools
  [[ -x $folder/usr/bin/prometheus && -x $folder/usr/sbin/haproxy ]] && return
  command -v dpkg-query >/dev/null || return 0
  mkdir -p "$folder"
  (
    cd "$folder" || exit
    apt-get download -qq prometheus haproxy 2>/dev/null ||
      { as_root apt-get update -qq && apt-get download -qq prometheus haproxy; } || exit
    for package in ./*.deb; do dpkg --extract "$package" . && rm "$package"; done
  )
}

# Takes a folder that has a package-lock.json, and installs under the same name in build/tools.
install_node_modules() {
  local source=$1 folder=build/tools/${1##*/}
  cmp --silent "$source/package-lock.json" "$folder/installed" && return
  mkdir -p "$folder"
  cp "$source"/package*.json "$folder"
  npm ci --prefix "$folder" --silent --ignore-scripts --no-audit --no-fund
  cp "$source/package-lock.json" "$folder/installed"
}

# Takes a folder's name and conda-forge packages, for the checks that Debian has no tool for.
use_conda_tools() {
  local folder=$PWD/build/tools/$1
  PATH=$folder/bin:$PATH
  [[ $(cat "$folder/wanted" 2>/dev/null) != "$*" ]] || return 0
  command -v micromamba >/dev/null || {
    echo "This check needs micromamba, to install from conda-forge: ${*:2}" >&2
    return 1
  }
  rm -rf "$folder"
  micromamba create --quiet --yes --prefix "$folder" --channel conda-forge "${@:2}" >/dev/null
  echo "$*" >"$folder/wanted"
}
