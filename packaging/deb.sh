# Sourced by scripts/package.
# shellcheck shell=bash disable=SC2154

# The packages that those files need. dpkg-shlibdeps wants to run in a source package.
needed_packages() {
    (($#)) || return 0
    (cd "$scratch/source" && dpkg-shlibdeps -O --warnings=0 -xjoulekit "$@") | sed 's/^[^=]*=//'
}

lay_out_deb() {
    local root=$1 share=$1/usr/share
    DESTDIR=$root cmake --install "$2" --prefix /usr --strip >/dev/null
    mv "$share/zsh/site-functions" "$share/zsh/vendor-completions"
    gzip -9n "$share"/man/man1/*
    {
        echo "joulekit is under the Apache License 2.0: see /usr/share/common-licenses/Apache-2.0."
        echo
        notices "${embedded_packages[@]}" | sed '\|^======== /usr/share/common-licenses|,$d'
    } >"$share/doc/joulekit/copyright"
    rm -f "$share"/doc/joulekit/{LICENSE,*-licence.txt}
    mkdir "$root/DEBIAN"
    cp packaging/debian/triggers "$root/DEBIAN"
    printf '%s 0 joulekit (>= %s)\n' libjoulekit "$version" libjoulekit-marks "$version" >"$root/DEBIAN/shlibs"
    (cd "$root" && find usr -type f -exec md5sum {} + | sort -k2 >DEBIAN/md5sums)
}

package_deb() {
    need_packages dpkg-dev binutils
    local folder=${JOULEKIT_BUILD:-build-deb} root=$scratch/source/debian/joulekit
    [[ -n ${JOULEKIT_BUILD:-} ]] || build "$folder" -DCMAKE_INSTALL_PREFIX=/usr
    lay_out_deb "$root" "$folder"
    printf 'Source: joulekit\n\nPackage: joulekit\nArchitecture: any\n' >"$scratch/source/debian/control"
    local core plugins architecture depends recommends control
    mapfile -t core < <(find "$root/usr" -type f \( -path '*/bin/*' -o -name 'libjoulekit*.so.*' \))
    mapfile -t plugins < <(find "$root/usr/lib" -type f -path '*/lib*/joulekit/*.so')
    architecture=$(dpkg --print-architecture)
    depends=$(needed_packages "${core[@]}")
    recommends=$(needed_packages "${plugins[@]}")
    control=$(<packaging/debian/control.in)
    control=${control/@VERSION@/$version}
    control=${control/@ARCHITECTURE@/$architecture}
    control=${control/@MAINTAINER@/"${DEBFULLNAME:-The joulekit project} <${DEBEMAIL:-joulekit@example.invalid}>"}
    control=${control/@SIZE@/$(du -sk "$root/usr" | cut -f1)}
    control=${control/@DEPENDS@/$depends}
    grep -v ': $' <<<"${control/@RECOMMENDS@/$recommends}" >"$root/DEBIAN/control"
    dpkg-deb --root-owner-group --build "$root" "$dist/joulekit_${version}_$architecture.deb" >/dev/null
    echo "$dist/joulekit_${version}_$architecture.deb"
}
