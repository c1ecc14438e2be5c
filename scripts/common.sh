# shellcheck shell=bash
# What the scripts share. Source it; it moves to the repository's root.

set -euo pipefail
cd "$(dirname "$(readlink -f "${BASH_SOURCE[0]}")")/.."

cache=${XDG_CACHE_HOME:-$HOME/.cache}/missive

die() {
  echo "${0##*/}: $*" >&2
  exit 1
}

as_root() {
  if ((EUID == 0)); then
    "$@"
  elif command -v sudo >/dev/null; then
    sudo "$@"
  else
    die "cannot install packages without root or sudo. As root, run: $*"
  fi
}

# Installs those of the named Debian packages that are missing.
need_packages() {
  if ! command -v apt-get >/dev/null; then
    echo "This is not Debian, so make sure yourself that you have: $*" >&2
    return
  fi
  local package missing=()
  for package in "$@"; do
    [[ $(dpkg-query -W -f '${db:Status-Status}' "$package" 2>/dev/null) == installed* ]] ||
      missing+=("$package")
  done
  ((${#missing[@]} > 0)) || return 0
  echo "Installing ${missing[*]}" >&2
  as_root apt-get update -qq >&2
  as_root env DEBIAN_FRONTEND=noninteractive apt-get install -qq --no-install-recommends \
    "${missing[@]}" >&2
}

# Fills the folder $1 of the cache by running the arguments after $2, unless it already holds $2.
# A folder that an interrupted run left half full is made again.
fill_cache() {
  local folder=$cache/$1 sign=$2
  shift 2
  mkdir -p "${folder%/*}"
  (
    flock 9
    [[ -e $folder/$sign && ! -e $folder.unfinished ]] && exit
    touch "$folder.unfinished"
    rm -rf "$folder"
    "$@" "$folder" >&2
    rm "$folder.unfinished"
  ) 9>"$folder.lock"
}

create_from_conda() {
  local packages=("${@:1:$#-1}") folder=${!#}
  command -v micromamba >/dev/null ||
    die "$1 comes from conda-forge: install micromamba and put it on PATH"
  echo "Installing ${packages[*]}"
  micromamba create --yes --quiet --override-channels --channel conda-forge --prefix "$folder" \
    "${packages[@]}"
}

# Installs the conda-forge packages after $1 in the cache's folder $1, if it is missing.
need_conda() { fill_cache "$1" conda-meta create_from_conda "${@:2}"; }

unpack_from_debian() {
  local download
  download=$(mktemp -d)
  cd "$download"
  # As root, apt drops to a user of its own to download.
  ((EUID != 0)) || chown _apt .
  if ! apt-get download -qq "$1"; then
    as_root apt-get update -qq
    apt-get download -qq "$1"
  fi
  dpkg-deb --extract "$download"/*.deb "$2"
  rm -r "$download"
}

# Unpacks a Debian package into the cache, without installing it or the MPI that it depends on.
need_unpacked() { fill_cache "debian/$1" usr unpack_from_debian "$1"; }
