#!/usr/bin/env bash
# Runs an aarch64 program on an emulated Cortex-A57, with the glibc of Debian's cross compiler.
root=/usr/aarch64-linux-gnu
# Otherwise the loader may find the glibc of Debian's arm64 packages, which is another build.
exec qemu-aarch64 -cpu cortex-a57 -L $root \
  -E LD_LIBRARY_PATH="$root/lib${LD_LIBRARY_PATH:+:$LD_LIBRARY_PATH}" "$@"
