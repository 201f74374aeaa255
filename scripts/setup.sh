# Sourced by the other scripts, from the project's root: installs what is lacking, and builds.
# shellcheck shell=bash disable=SC2034

build_packages=(gcc libc6-dev make cmake zlib1g-dev libjansson-dev libcsv-dev libpcre2-dev
    libyajl-dev libzstd-dev liblapacke-dev liblapack-dev libblas-dev gfortran libjs-dygraphs
    libncurses-dev libmicrohttpd-dev liblxi-dev libtirpc-dev libasound2-dev)
test_packages=(g++ binutils pkg-config libcmocka-dev locales util-linux tmux python3 python3-venv)
cache=${XDG_CACHE_HOME:-$HOME/.cache}/joulekit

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
    DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends "${missing[@]}" >/dev/null
}

# Puts a Python with the packages of a requirements file on the PATH. It is kept outside the checkout.
need_python() {
    local environment
    environment=$cache/python-$({ cat "$1" && python3 --version; } | sha256sum | cut -c1-12)
    if [[ ! -e $environment/complete ]] || ! "$environment/bin/python" -c '' 2>/dev/null; then
        echo "Installing the Python packages of $1" >&2
        python3 -m venv --clear "$environment"
        "$environment/bin/python" -m pip install --quiet --disable-pip-version-check -r "$1"
        touch "$environment/complete"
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
