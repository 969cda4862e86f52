#!/bin/sh
# Usage: tools/cross-build.sh
# Builds bide for the CPU that this machine lacks, and leaves build-cross/bide-qemu, a script that runs it under qemu-user.
# That CPU's libraries are unpacked inside build-cross, so the system's own packages stay as they are.
set -eu
root=$(realpath "$(dirname "$0")/..")
build=$root/build-cross
case $(uname -m) in
x86_64) cpu=aarch64 architecture=arm64 ;;
*) cpu=x86_64 architecture=amd64 ;;
esac
triplet=$cpu-linux-gnu
"$root/tools/install-packages.sh" clang-22 "binutils-$(echo $triplet | tr _ -)" "libgcc-12-dev-$architecture-cross" \
  "libc6-dev-$architecture-cross" qemu-user

system=$build/system
if [ ! -d "$system" ]; then
  mkdir -p "$build/lists/partial" "$build/cache/archives/partial"
  apt="apt-get -qq -o APT::Architecture=$architecture -o APT::Architectures=$architecture -o APT::Sandbox::User=root
    -o Dir::State::Lists=$build/lists -o Dir::State::Status=/dev/null -o Dir::Cache=$build/cache"
  $apt update
  $apt install -y --download-only --no-install-recommends libuv1 libgmp10 libssl3 zlib1g libbrotli1 libzstd1 libc-ares2 \
    libnghttp2-14 libicu72
  (cd "$build/cache/archives" && $apt download libuv1-dev libgmp-dev libnghttp2-dev libssl-dev zlib1g-dev)
  for package in "$build"/cache/archives/*.deb; do dpkg -x "$package" "$system.part"; done
  mv "$system.part" "$system"
fi

cd "$root"
cmake --preset cross >/dev/null
cmake --build --preset cross

# The kernel cannot run the other CPU's file, so a test that starts bide again must go through the script too.
echo "if (globalThis.process) process.execPath = '$build/bide-qemu';" >"$build/exec-path.js"
cat >"$build/bide-qemu" <<END
#!/bin/sh
exec qemu-$cpu -L "$system" "$build/bide" -I "$build/exec-path.js" "\$@"
END
chmod +x "$build/bide-qemu"
