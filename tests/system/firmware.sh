#!/usr/bin/env bash
# Runs examples/firmware on an emulated Cortex-M4, and weighs its model on both processors.
source "$(dirname "$0")/common.sh"
max_bytes=4096

for program in gcc arm-none-eabi-gcc qemu-system-arm; do
    command -v "$program" > /dev/null || {
        echo "$program is missing: apt-get install gcc gcc-arm-none-eabi qemu-system-arm" >&2
        exit 1
    }
done

cp "$checkout"/examples/firmware/{Makefile,board.ld,classify.c,main.c,make_model.py} "$scratch"
cd "$scratch"
PYTHONPATH=$checkout make PYTHON="${FIRMWARE_PYTHON:-$checkout/.venv/bin/python}"
test "$(sort -u device.txt | wc -l)" = 10

gcc -Os -fno-asynchronous-unwind-tables -c classify.c -o host.o
for object in classify.o host.o; do
    bytes=$(size "$object" | awk 'NR == 2 { print $4 }')
    echo "$object takes $bytes of $max_bytes bytes."
    test "$bytes" -le "$max_bytes"
done
