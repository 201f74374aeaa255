# Sourced by scripts/package.
# shellcheck shell=bash disable=SC2154

# ALSA is tied to the system's own configuration.
system_libraries=(libasound.so.2)

# The Debian packages that auditwheel took libraries from. It has put a hash into each name.
bundled_packages() {
    local library
    for library in "$1"/joulekit.libs/*; do
        dpkg-query -S "*/$(basename "$library" | sed -E 's/-[0-9a-f]{8}\././')" | head -1 | cut -d: -f1
    done | sort -u
}

package_wheel() {
    need_python packaging/requirements.txt
    echo "Building the wheel" >&2
    # This one is what `pip install` builds. It needs the system's libraries.
    rm -f "$dist"/plain/joulekit-*.whl
    python -m pip wheel --quiet --no-deps -w "$dist/plain" "${JOULEKIT_SOURCE:-.}"
    auditwheel repair "${system_libraries[@]/#/--exclude=}" -w "$scratch/repaired" "$dist"/plain/*.whl \
        >"$scratch/log" 2>&1 || { cat "$scratch/log" >&2 && exit 1; }
    python -m wheel unpack -d "$scratch/open" "$scratch"/repaired/*.whl >/dev/null
    local folder=$scratch/open/joulekit-$version bundled
    mapfile -t bundled < <(bundled_packages "$folder")
    notices "${embedded_packages[@]}" "${bundled[@]}" >"$folder/joulekit-$version.dist-info/licenses/NOTICES"
    python -m wheel pack -d "$dist" "$folder" >/dev/null
    echo "Left to the system, for the instruments that need them: ${system_libraries[*]}" >&2
    echo "$dist/$(basename "$scratch"/repaired/*.whl)"
}
