# shellcheck shell=bash
# Builds under Clang's sanitizers, each in a folder of its own. For ./run, which sources it.

# Takes the folder's name, the sanitizers and the targets.
build_sanitized() {
  install_missing "${SANITIZER_PACKAGES[@]}"
  build_in "build/$1" "${*:3}" -DCMAKE_C_COMPILER=clang-19 -DCMAKE_CXX_COMPILER=clang++-19 \
    -DCMAKE_CXX_FLAGS_RELEASE='-O1 -DNDEBUG' -DRIDGELINE_SANITIZE="$2"
}

# With libFuzzer's counters too, so that one build serves the tests and the fuzzers.
build_for_addresses() { build_sanitized asan address,undefined,fuzzer-no-link "$@"; }

export UBSAN_OPTIONS=print_stacktrace=1
export LSAN_OPTIONS=suppressions=$PWD/tests/leaks.supp:print_suppressions=0
export TSAN_OPTIONS=suppressions=$PWD/tests/races.supp:halt_on_error=1

sanitize() {
  build_for_addresses all
  # Tests on real data are very slow so, and run only if RIDGELINE_DATA names it.
  RIDGELINE_DATA=${RIDGELINE_DATA:-/nonexistent} run_tests build/asan "$@"
  build_sanitized tsan thread engine_tests route_tests sight_tests embedded-simulator
  # ThreadSanitizer cannot start where addresses are as random as newer kernels make them.
  setarch --addr-no-randomize build/tsan/tests/engine_tests --gtest_brief=1
  setarch --addr-no-randomize build/tsan/tests/route_tests --gtest_brief=1 --gtest_filter='PlannerTest.*'
  setarch --addr-no-randomize build/tsan/tests/sight_tests --gtest_brief=1 --gtest_filter='Scans.*'
}

# Takes the seconds for each target, and perhaps their names.
fuzz() {
  local seconds=${1:-60} targets=("${@:2}") target
  ((${#targets[@]} > 0)) || targets=(cigi database dis recording request table tags)
  build_for_addresses ridgeline-fuzz
  for target in "${targets[@]}"; do
    mkdir -p "build/corpus/$target"
    RIDGELINE_FUZZ=$target build/asan/bin/ridgeline-fuzz "build/corpus/$target" \
      "tests/data/fuzz/$target" -artifact_prefix="tests/data/fuzz/$target/" \
      -max_total_time="$seconds" -max_len=1024 -timeout=30 -close_fd_mask=2 -verbosity=0 \
      -print_final_stats=1
  done
}
