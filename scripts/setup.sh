# Sourced by the other scripts, from the project's root: installs what is lacking, and builds.
# shellcheck shell=bash disable=SC2034

build_packages=(gcc libc6-dev make cmake zlib1g-dev libjansson-dev libcsv-dev libpcre2-dev
    libyajl-dev libzstd-dev liblapacke-dev liblapack-dev libblas-dev liblua5.4-dev libjs-dygraphs
    libncurses-dev libmicrohttpd-dev libasound2-dev nettle-dev libpfm4-dev)
test_packages=(g++ gfortran binutils pkg-config libcmocka-dev locales util-linux tmux zsh
    bash-completion groff-base git lua5.4 python3 python3-venv)
heavy_packages=(chromium xvfb mesa-utils libgl1-mesa-dri libegl1 libegl-mesa0 qemu-user iproute2
    systemd slurmctld slurmd slurm-client munge openmpi-bin libopenmpi-dev prometheus)
cache=${XDG_CACHE_HOME:-$HOME/.cache}/joulekit

# Debian starts a daemon when it is installed, and at every boot. The tests start their own.
install_without_daemons() (
    local policy=/usr/sbin/policy-rc.d package
    if [[ ! -e $policy ]]; then
        trap 'rm -f /usr/sbin/policy-rc.d' EXIT
        printf '#!/bin/sh\nexit 101\n' >$policy
        chmod +x $policy
    fi
    DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends "$@" >/dev/null
    for package; do
        [[ ! $package =~ ^(munge|slurmctld|slurmd|prometheus)$ ]] || systemctl --quiet disable "$package"
    done
)

# Installs those of the Debian packages that are missing. Without root, says how.
need_packages() {
    local package missing=()
    if ! command -v dpkg-query >/dev/null; then
        echo "This is not Debian or Ubuntu, so make sure that you have the likes of: $*" >&2
        return
    fi
    for package in "$@"; do
        [[ $(dpkg-query -W -f '${db:Status-Status}\n' "$package" 2>/dev/null) =~ (^|$'\n')installed ]] ||
            missing+=("$package")
    done
    ((${#missing[@]})) || return 0
    if ((EUID != 0)); then
        printf 'Some packages are missing. Install them, and try again:\n\n' >&2
        echo "    sudo apt-get update && sudo apt-get install -y ${missing[*]}" >&2
        exit 1
    fi
    echo "Installing ${missing[*]}" >&2
    apt-get update -qq
    install_without_daemons "${missing[@]}"
}

# Puts a Python with the packages of a requirements file on the PATH. It is kept outside the checkout.
need_python() {
    local environment wanted
    environment=$cache/python-$({ echo "$1" && python3 --version; } | sha256sum | cut -c1-12)
    wanted=$(cat "$(dirname "$1")"/requirements*.txt | sha256sum)
    "$environment/bin/python" -m pip --version &>/dev/null || python3 -m venv --clear "$environment"
    if [[ $(cat "$environment/installed" 2>/dev/null) != "$wanted" ]]; then
        echo "Installing the Python packages of $1" >&2
        "$environment/bin/python" -m pip install --quiet --disable-pip-version-check -r "$1"
        echo "$wanted" >"$environment/installed"
    fi
    PATH=$environment/bin:$PATH
}

# build FOLDER [CMAKE-OPTION...]. It says nothing unless it fails.
build() {
    local folder=$1
    shift
    echo "Building in $folder/" >&2
    mkdir -p "$folder"
    { cmake -S . -B "$folder" "$@" && cmake --build "$folder" --parallel "$(nproc)"; } >"$folder/build.log" 2>&1 ||
        { cat "$folder/build.log" >&2 && exit 1; }
}
