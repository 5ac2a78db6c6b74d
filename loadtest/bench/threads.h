// Threads for the peers, which bring none of their own.
#pragma once

#include <algorithm>
#include <atomic>
#include <cstddef>
#include <thread>
#include <vector>

#ifdef __x86_64__
#include <pmmintrin.h>
#endif

namespace ridgeline::bench {

// Calls `work(thread)` on each of `threads` threads, with denormals flushed, as the peers' manuals
// advise.
template <typename Work>
void OnThreads(int threads, Work work) {
  std::vector<std::jthread> pool;
  pool.reserve(threads);
  for (int thread = 0; thread < threads; ++thread) {
    pool.emplace_back([&work, thread] {
#if defined(__x86_64__)
      _MM_SET_FLUSH_ZERO_MODE(_MM_FLUSH_ZERO_ON);
      _MM_SET_DENORMALS_ZERO_MODE(_MM_DENORMALS_ZERO_ON);
#endif
      work(thread);
    });
  }
}

// Hands out [0, count) in steps, to whichever thread is free.
template <typename Work>
void InParallel(int threads, size_t count, size_t step, Work work) {
  std::atomic<size_t> next = 0;
  OnThreads(threads, [&](int /*thread*/) {
    for (size_t begin = next.fetch_add(step); begin < count; begin = next.fetch_add(step)) {
      work(begin, std::min(begin + step, count));
    }
  });
}

}  // namespace ridgeline::bench
