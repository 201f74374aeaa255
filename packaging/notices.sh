# Sourced by scripts/package.
# shellcheck shell=bash

# The Debian packages whose code is linked into libjoulekit, or embedded in it.
# shellcheck disable=SC2034
embedded_packages=(liblapacke-dev liblapack-dev libblas-dev libjs-dygraphs)

# notices PACKAGE... prints their versions and copyright files, and the licences that those cite.
notices() {
    local package licence files=()
    echo "joulekit comes with code from these Debian packages, unchanged. 'apt-get source NAME=VERSION'"
    echo "gives the source of each, and joulekit's scripts/package links it again with other versions."
    for package; do
        files+=("/usr/share/doc/$package/copyright")
        printf '\n======== %s\n\n' "$(dpkg-query -W -f '${source:Package}=${source:Version}\n' "$package" | head -1)"
        cat "${files[-1]}"
    done
    grep -oh '/usr/share/common-licenses/[A-Za-z0-9.-]*[A-Za-z0-9]' "${files[@]}" | sort -u |
        while read -r licence; do
            printf '\n======== %s\n\n' "$licence"
            [[ ! -e $licence ]] || cat "$licence"
        done
}
