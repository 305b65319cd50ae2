#!/bin/sh
# Rebuilds DejaVuSans.ttf from the full font. Needs fonttools. Usage: subset.sh FULL_FONT
set -eu
pyftsubset "$1" --output-file="$(dirname "$0")/DejaVuSans.ttf" \
    --unicodes=20-7E,A0-17F,300-30C,370-45F,1D62-1D6A,2010-205E,2070-209C,2102,210D,2113,2115,2119,211A,211D,2124,2190-2194,2200-22FF,27E8-27E9,FFFD,1D538-1D550 \
    --layout-features=kern,mark --no-hinting --notdef-outline --name-IDs='*' --drop-tables+=MATH,FFTM
