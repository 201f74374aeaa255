#!/bin/sh
# Is gzip's highest level worth its energy? Marks regions from a shell script:
#
#     joulekit run -- sh compress.sh
set -eu

for level in 1 9; do
    joulekit mark begin "gzip -$level"
    seq 2000000 | gzip "-$level" | wc -c
    joulekit mark work line 2000000
    joulekit mark end "gzip -$level"
done
