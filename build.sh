#!/usr/bin/env bash
# Builds, runs and checks Weft. "./build.sh help" lists the commands.
set -euo pipefail
caller=$PWD
cd "$(dirname "$0")"
tools=$PWD/.cache/bin
lavapipe=$PWD/.cache/lavapipe
lint_version=2.15.0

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

need_test_tools() {
  need_chromium
  need_node_modules
  local missing=()
  have cc || missing+=(gcc libc6-dev)
  have firefox-esr || have firefox || [ -d /Applications/Firefox.app ] || missing+=(firefox-esr)
  [ "$(uname)" != Linux ] || compgen -G '/usr/share/vulkan/icd.d/lvp_icd*' >/dev/null || missing+=(mesa-vulkan-drivers)
  [ ${#missing[@]} = 0 ] || install "${missing[@]}"
  "$tools/golangci-lint" version 2>/dev/null | grep -qF "$lint_version" ||
    GOBIN=$tools go install "github.com/golangci/golangci-lint/v2/cmd/golangci-lint@v$lint_version"
}

step() {
  echo "== [${SECONDS}s] $*"
  "$@"
}

native_tests() {
  # shellcheck disable=SC2046
  step go test -race -timeout 25m $(go list ./... | grep -v /e2e)
  step go test ./gpu/wgsl -run '^$' -fuzz FuzzRead -fuzztime 3s
  step go test ./gpu/wgsl -run '^$' -fuzz FuzzPack -fuzztime 3s
  step go test ./internal/format -run '^$' -fuzz FuzzReadNpy -fuzztime 3s
  step go test ./internal/format -run '^$' -fuzz FuzzReadSafetensors -fuzztime 3s
  step go test ./internal/format -run '^$' -fuzz FuzzReadIndex -fuzztime 2s
  step go test ./internal/format -run '^$' -fuzz FuzzReadNpz -fuzztime 2s -fuzzminimizetime 100x
  step go test ./internal/tensor/run -run '^$' -fuzz FuzzStoredTuning -fuzztime 3s
  step go test ./internal/tensor/ops -run '^$' -fuzz FuzzEinsum -fuzztime 3s
}

# These make hundreds of shaders, which SwiftShader is slow to compile. They run natively, and most in Node on lavapipe.
sweeps='^Test(.*Sweep|EveryTile.*|Reductions|Gradients|ElementwiseGradients|Random(Views|Graphs.*)|UnaryOperations|ResultsThatShare.*|Sort.*|TopK|GatherAndScatterSlices|Cumsum|MatmulByQuads)$'

check() {
  need_test_tools
  step package
  step site
  step "$tools/golangci-lint" run
  step env GOOS=js GOARCH=wasm "$tools/golangci-lint" run
  step env GOOS=js GOARCH=wasm go vet -tags notensors ./wasm
  step npx biome ci --error-on-warnings --colors=off
  step npx tsc
  step check_api
  step node e2e/node/sizes.js
  # Compiling shaders on a CPU takes most of the time, and uses one core: so two suites run at once.
  native_tests >.cache/native.log 2>&1 &
  local native=$! status=0
  step env GOOS=js GOARCH=wasm go test -timeout 20m -exec "$tools/inbrowser" -run '^Test' -skip "$sweeps" ./gpu/... ./tensor || status=1
  wait $native || status=1
  cat .cache/native.log
  step go test -count=1 -parallel 2 -timeout 15m ./e2e || status=1
  [ $status = 0 ] || fail "tests failed"
  echo "All checks passed in ${SECONDS}s."
}

# Dawn finds no adapter on the older lavapipe that Debian has.
need_new_lavapipe() {
  [ ! -d "$lavapipe/share/vulkan/icd.d" ] || return 0
  have micromamba || fail "install micromamba first: it fetches mesa-lavapipe from conda-forge"
  micromamba create -y -q -p "$lavapipe" -c conda-forge 'mesa-lavapipe>=26' >&2
}

# The tests of every tile and of random graphs run only natively: this lavapipe takes minutes to compile them.
node_tests() {
  export WEFT_FEATURE_LEVEL=$1
  echo "== In Node, at the feature level $1"
  step node --expose-gc e2e/node/suites.js &&
    step env GOOS=js GOARCH=wasm go test -timeout 20m -exec "node $PWD/e2e/node/go.js" -run '^Test' -skip 'Sweep$|EveryTile|RandomGraphs' ./tensor
}

check_lavapipe() {
  need_node_modules
  need_new_lavapipe
  step build
  VK_DRIVER_FILES=$(echo "$lavapipe"/share/vulkan/icd.d/lvp_icd*.json)
  export VK_DRIVER_FILES
  node_tests compatibility >.cache/compatibility.log 2>&1 &
  local compatibility=$! status=0
  node_tests core || status=1
  wait $compatibility || status=1
  cat .cache/compatibility.log
  [ $status = 0 ] || fail "tests failed"
  echo "The suites passed on lavapipe in ${SECONDS}s."
}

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
