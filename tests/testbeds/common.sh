# shellcheck shell=bash
# What the test beds share. ssh-hosts and slurm-local set `services` to the Debian packages that
# would start a service if they were installed, and `libraries` to what those need, and then call
# `enter_bed`.

start=$PWD
script=$(readlink -f "$0")
# shellcheck source=scripts/common.sh
source "$(dirname "$script")/../../scripts/common.sh"
cd "$start"
PATH=$PATH:/usr/sbin:/sbin
services=() libraries=()
bed=/run/testbed

cannot_run() {
  echo "${0##*/}: skipped, because $*" >&2
  [[ ${CI:-} == true ]] && exit 125
  exit 77
}

# Handles --install. Otherwise it runs the script again as process 1 of new namespaces, where it
# returns with a private /run, and with the services laid over /usr. When either copy of the script
# ends, all in the namespaces ends.
enter_bed() {
  local package layers=$bed/usr
  if [[ ${1:-} == --install ]]; then
    need_packages iproute2 procps util-linux "${libraries[@]}"
    for package in "${services[@]}"; do need_unpacked "$package"; done
    exit
  fi
  if [[ ! ${TESTBED_INSIDE:-} ]]; then
    if ((EUID != 0)) || ! unshare --net --pid --mount-proc --fork true 2>/dev/null; then
      cannot_run "it needs root, with the right to make namespaces"
    fi
    for package in "${services[@]}"; do
      [[ -d $cache/debian/$package/usr ]] || cannot_run "$package is missing: run $0 --install"
    done
    TESTBED_INSIDE=1 exec setpriv --pdeathsig KILL \
      unshare --net --uts --ipc --pid --mount-proc --kill-child bash "$script" "$@"
  fi
  unset TESTBED_INSIDE
  mount -t tmpfs -o mode=755 tmpfs /run
  mkdir -p "$bed"/{usr/sbin,tmp}
  for package in "${services[@]}"; do layers+=:$cache/debian/$package/usr; done
  if [[ $(type -t add_to_usr) ]]; then add_to_usr "$bed/usr"; fi
  mount -t overlay -o "lowerdir=$layers:/usr" overlay /usr
  echo "hosts: files" | replace_file /etc/nsswitch.conf
  ip link set lo up
}

# Shows standard input in place of the file $1, inside the bed only.
replace_file() {
  cat >"$bed/${1##*/}"
  mount --bind "$bed/${1##*/}" "$1"
}

# Polls a condition for up to a minute.
await() {
  local deadline=$((SECONDS + 60))
  while ((SECONDS < deadline)); do
    "$@" && return
    sleep 0.02
  done
  echo "${0##*/}: waited in vain for: $*" >&2
  tail -n 20 "$bed"/*.log >&2
  exit 125
}
