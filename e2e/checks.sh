# The checks that "./build.sh test" and "./build.sh test-lavapipe" run. build.sh reads this file.
lavapipe=$PWD/.cache/lavapipe
lint_version=2.15.0

need_test_tools() {
  need_chromium
  need_node_modules
  local missing=()
  have cc || missing+=(gcc libc6-dev)
  have firefox-esr || have firefox || [ -d /Applications/Firefox.app ] || missing+=(firefox-esr)
  [ "$(uname)" != Linux ] || compgen -G '/usr/share/vulkan/icd.d/lvp_icd*' >/dev/null || missing+=(mesa-vulkan-drivers)
  [ -d "${ONNX_TESTDATA:-/usr/share/libonnx-testdata/data}" ] || missing+=(libonnx-testdata)
  compgen -G '/usr/share/fonts/*/[dD]eja*' >/dev/null || [ "$(uname)" != Linux ] || missing+=(fonts-dejavu-core)
  [ ${#missing[@]} = 0 ] || install "${missing[@]}"
  "$tools/golangci-lint" version 2>/dev/null | grep -qF "$lint_version" ||
    GOBIN=$tools go install "github.com/golangci/golangci-lint/v2/cmd/golangci-lint@v$lint_version"
}

step() {
  local start=$SECONDS
  echo "== $*"
  "$@" || failed=1
  echo "== That took $((SECONDS - start))s."
}

# Runs two commands at once, since compiling a shader on a CPU uses one core. Each runs all of its steps.
together() {
  local status=0 log=.cache/second.log
  (failed=0 && $2 && exit $failed) >$log 2>&1 &
  local second=$!
  (failed=0 && $1 && exit $failed) || status=1
  wait $second || status=1
  cat $log
  [ $status = 0 ] || fail "checks failed"
}

lint() {
  step "$tools/golangci-lint" run
  step env GOOS=js GOARCH=wasm "$tools/golangci-lint" run
  step env GOOS=js GOARCH=wasm go vet -tags notensors ./wasm
  step npx biome ci --error-on-warnings --colors=off
  step npx tsc
}

fuzz() { step env CGO_ENABLED=0 go test "$1" -run '^$' -fuzz "^$2\$" -fuzztime 2s -fuzzminimizetime 100x; }

# The other targets take long to build for fuzzing, so only their seeds run, as ordinary tests.
fuzz_parsers() {
  fuzz ./gpu/wgsl FuzzRead
  fuzz ./gpu/wgsl FuzzPack
  for target in FuzzReadNpy FuzzReadSafetensors FuzzReadIndex FuzzReadNpz; do fuzz ./internal/format $target; done
  fuzz ./internal/format/onnx FuzzParse
  fuzz ./internal/shader FuzzCheck
  fuzz ./internal/tensor/run FuzzStoredTuning
  fuzz ./internal/tensor/ops FuzzEinsum
}

# The tests of tensors and models that use goroutines, or the upstream stage.
concurrent='Goroutines|Concurrent|Stages|Background|Tuning|Scope|Record|Variable|Load|Replays'

on_the_native_driver() {
  # shellcheck disable=SC2046
  step go test -timeout 20m $(go list ./... | grep -vE '/e2e|/gpu$|/onnx/operator')
  step go test -race ./gpu ./internal/engine/... ./internal/driver/... ./internal/tensor/run
  step go test -race -run "$concurrent" -skip 'Sweep$' ./tensor ./onnx
}

on_the_cpu_device() {
  step env CGO_ENABLED=0 go test ./gpu ./tensor ./onnx ./internal/onnx/...
  step env CGO_ENABLED=0 WEFT_CHECK=1 go test ./tensor ./onnx
  step env CGO_ENABLED=0 WEFT_CHECK=1 go test ./tensor -gpu-kernels
}

# The rest of these run in Node on lavapipe, which compiles shaders far sooner than a browser's SwiftShader.
tensors_in_a_browser='Stored|Tuning|Load|Save|Scope|Memory|Copy|Field|Apply|Stages|Concurrent'

in_browsers() {
  step go test -count=1 -parallel 2 -timeout 20m ./e2e
  step go test -count=1 ./e2e/shaders
  step env GOOS=js GOARCH=wasm go test -exec "$tools/inbrowser" -run '^Test' ./gpu/...
  step env GOOS=js GOARCH=wasm go test -exec "$tools/inbrowser" -run "^Test.*($tensors_in_a_browser)" -skip 'Sweep$' ./tensor
  step env WEFT_CHECK=1 node --expose-gc e2e/node/suites.js
}

# These need nothing of dist/, which some of the others build again.
natively() {
  lint
  on_the_native_driver
  on_the_cpu_device
  fuzz_parsers
}

check() {
  need_test_tools
  package
  site
  check_api
  node e2e/node/sizes.js
  together in_browsers natively
  echo "All checks passed in ${SECONDS}s."
}

# Dawn finds no adapter on the older lavapipe that Debian has.
need_new_lavapipe() {
  [ ! -d "$lavapipe/share/vulkan/icd.d" ] || return 0
  have micromamba || fail "install micromamba first: it fetches mesa-lavapipe from conda-forge"
  micromamba create -y -q -p "$lavapipe" -c conda-forge 'mesa-lavapipe>=26' >&2
}

# The tests of every tile and of random graphs run only natively: this lavapipe takes minutes to compile them.
in_node() {
  step node --expose-gc e2e/node/suites.js
  step env GOOS=js GOARCH=wasm go test -timeout 20m -exec "node $PWD/e2e/node/go.js" -run '^Test' -skip 'Sweep$|EveryTile|RandomGraphs' ./tensor
}

at_the_core_level() {
  echo "== In Node, at the core feature level"
  WEFT_FEATURE_LEVEL=core in_node
  step node --test-reporter=dot e2e/node/models.js
}

in_compatibility_mode() {
  echo "== In Node, in compatibility mode"
  WEFT_FEATURE_LEVEL=compatibility in_node
  step node --test-reporter=dot e2e/node/operators/all.js
}

check_lavapipe() {
  need_node_modules
  need_new_lavapipe
  build
  VK_DRIVER_FILES=$(echo "$lavapipe"/share/vulkan/icd.d/lvp_icd*.json)
  export VK_DRIVER_FILES
  together at_the_core_level in_compatibility_mode
  echo "The suites passed on lavapipe in ${SECONDS}s."
}
