#!/usr/bin/env bash
# Builds, runs and checks Weft. "./build.sh help" lists the commands.
set -euo pipefail
caller=$PWD
cd "$(dirname "$0")"
tools=$PWD/.cache/bin

usage() {
  cat <<'END'
./build.sh                   build dist/ (needs only Go)
./build.sh run [script.js]   run a script, by default the quick start, in headless Chromium
./build.sh site              build the site and its manual into site/, for any static host
./build.sh serve [port]      build the site and serve it on localhost
./build.sh package           build dist/ with its type declarations
./build.sh api               write out the table of tensor operations, and the API's listings in api/
./build.sh test              run every check but the next
./build.sh test-lavapipe     run the suites in Node, with f16 and in compatibility mode (needs micromamba)
./build.sh bench [flags]     run the benchmark; "bench -help" lists the flags
END
}

have() { command -v "$1" >/dev/null; }

fail() {
  echo "build.sh: $*" >&2
  exit 1
}

# Installs Debian packages. Elsewhere, it says what to install.
install() {
  local sudo=
  [ "$(id -u)" = 0 ] || sudo=sudo
  if [ ! -f /etc/debian_version ] || ! have "${sudo:-apt-get}"; then
    fail "install these first: $*"
  fi
  echo "Installing $*" >&2
  $sudo apt-get update -qq >&2
  $sudo env DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends "$@" >/dev/null
}

build() { go run ./internal/cmd/bundle; }

need_chromium() {
  go build -o "$tools/" ./e2e/inbrowser
  "$tools/inbrowser" -find >/dev/null 2>&1 || install chromium
}

need_node_modules() {
  have npm || fail "install Node.js 20.19 or later"
  [ node_modules/.package-lock.json -nt package-lock.json ] || npm ci --ignore-scripts --no-audit --no-fund --loglevel=error
}

package() {
  build
  # npm has installed the tools already when it calls this to prepare a git dependency.
  [ -x node_modules/.bin/tsc ] || need_node_modules
  rm -rf dist/types
  node_modules/.bin/tsc -p tsconfig.types.json
}

site() { build && need_node_modules && go run ./internal/cmd/site "$@"; }

# Prints declarations without their comments.
go_api() {
  local aliased=("./internal/engine Error" "./internal/engine Printed" "./internal/driver Limits")
  for name in $(go doc -short ./gpu/wgsl | awk '$1 == "type" { print $2 }'); do
    aliased+=("./internal/wgsl $name")
  done
  for name in ./gpu ./gpu/wgsl ./tensor ./onnx "${aliased[@]}"; do
    echo "# $name"
    # shellcheck disable=SC2086
    go doc -all $name | grep -E $'^(func|type|const|var|[})]|\t[^/])' | sed -E 's|[[:space:]]*//.*||; s|[[:space:]]+| |g' | grep -v '^ *$'
  done
  echo "# only for GOOS=js"
  for name in OnDevice Wrap UploadImage WriteImage Device.{Raw,CopyToTexture,Draw} Buffer.{Raw,ImageSize} DrawOptions; do
    GOOS=js GOARCH=wasm go doc ./gpu "$name" | grep -E $'^(func|type|}|\t[^/])'
  done
}

typescript_api() {
  local out=.cache/api
  rm -rf $out
  node_modules/.bin/tsc -p tsconfig.types.json --outDir $out
  for name in index kernels/index common init device queue stream resource buffer computed contents type kernel dispatch load files cpu/options errors webgpu \
    tensor/{init,tensors,tensor,operations,gradient,vmap,tree,loading,saving,optimizer,variable,apply,record} onnx/{loading,model}; do
    echo "# $name"
    grep -vE '^ *(/\*\*|\*|import |#private)' $out/$name.d.ts
  done
}

check_api() {
  diff -u api/go.txt <(go_api) && diff -u api/typescript.txt <(typescript_api) ||
    fail "the public API has changed. Released programs must keep working; if they do, run ./build.sh api"
}

# shellcheck source=e2e/checks.sh
source e2e/checks.sh

command=${1:-build}
[ $# = 0 ] || shift
have go || fail "install Go 1.26 or later"
case $command in
build) build ;;
run)
  script=${1:-$PWD/examples/quickstart.js}
  [[ $script = /* ]] || script=$caller/$script
  build && need_chromium && "$tools/inbrowser" "$script"
  ;;
site) site ;;
serve) site "${1:-8080}" ;;
package) package ;;
api) need_node_modules && go run ./internal/cmd/operations && go_api >api/go.txt && typescript_api >api/typescript.txt ;;
test) check ;;
test-lavapipe) check_lavapipe ;;
bench)
  build
  need_chromium
  need_node_modules
  go run ./bench "$@"
  ;;
help | -h | --help) usage ;;
*) usage >&2 && exit 2 ;;
esac
