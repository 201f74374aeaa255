# Sourced by scripts/package.
# shellcheck shell=bash disable=SC2154

static_packages=(zlib1g-dev libjansson-dev libcsv-dev libpcre2-dev libyajl-dev libzstd-dev
    liblapacke-dev liblapack-dev libblas-dev liblua5.4-dev)
arm_test_packages=(libcmocka-dev libcmocka0)

# Unpacks Arm's builds of them into a folder. apt keeps its lists there too, so that this needs no
# root and adds no architecture to the system.
unpack_arm_libraries() {
    local root=$1 state=$scratch/apt package
    echo "Fetching the libraries for Arm" >&2
    mkdir -p "$root" "$state"/{lists/partial,cache,packages}
    touch "$state/status"
    local apt=(apt-get -qq -o APT::Architecture=arm64 -o APT::Architectures=arm64
        -o Dir::State="$state" -o Dir::State::status="$state/status" -o Dir::Cache="$state/cache"
        -o Acquire::Languages=none -o APT::Sandbox::User="$(id -un)")
    "${apt[@]}" update || true # one source may lack Arm; the download shows whether that matters
    (cd "$state/packages" && "${apt[@]}" download "${static_packages[@]}" "${arm_test_packages[@]}")
    for package in "$state"/packages/*.deb; do
        dpkg-deb --extract "$package" "$root"
    done
    touch "$root/complete"
}

package_aarch64() {
    local libc=libc6-dev-arm64-cross name=joulekit-$version-aarch64-static root
    local folder=${JOULEKIT_ARM_TESTS:-$scratch/build-aarch64}
    if [[ $(uname -m) == aarch64 ]]; then libc=libc6-dev; else need_packages gcc-aarch64-linux-gnu $libc; fi
    need_packages "${static_packages[@]}" # for their versions and copyright files
    root=$cache/arm64-$({ dpkg-query -W "${static_packages[@]}" && echo "${arm_test_packages[@]}"; } | sha256sum | cut -c1-12)
    [[ -e $root/complete ]] || unpack_arm_libraries "$root"
    build "$folder" -DCMAKE_TOOLCHAIN_FILE="$PWD/packaging/aarch64.cmake" -DARM_ROOT="$root" \
        -DJOULEKIT_STATIC=ON -DCMAKE_BUILD_TYPE=Release -DCMAKE_C_FLAGS_RELEASE='-O2 -DNDEBUG' \
        -DCMAKE_INSTALL_LIBDIR=lib -DJOULEKIT_TESTS="${JOULEKIT_ARM_TESTS:+ON}"
    grep 'Left out' "$folder/build.log" >&2 || true
    cmake --install "$folder" --prefix "$scratch/$name" --strip >/dev/null
    rm -rf "$scratch/$name/share/joulekit/"{deploy,*.rules} # `serve` is left out, and Arm has no RAPL
    notices "${static_packages[@]}" libjs-dygraphs $libc >"$scratch/$name/share/doc/joulekit/NOTICES"
    tar -C "$scratch" --owner=0 --group=0 -czf "$dist/$name.tar.gz" "$name"
    echo "$dist/$name.tar.gz"
}
