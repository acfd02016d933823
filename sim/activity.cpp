// Sums activity in bins of equal length. When the bins run out, each two become one, so any run takes the same room.
#include "systolab/activity.h"

#include <cinttypes>
#include <cstdio>

#include "systolab/link.h"

namespace {

#ifdef SYSTOLAB_ACTIVITY_HAS_CORE
constexpr const char *kEngines[] = {"load", "compute", "store", "core"};
#else
constexpr const char *kEngines[] = {"load", "compute", "store"};
#endif
constexpr int kEngineCount = sizeof kEngines / sizeof *kEngines;
constexpr size_t kBins = 2048;

uint64_t bins[kBins][kEngineCount];
size_t bins_begun;
uint64_t cycles_per_bin = 1, cycles_left_in_bin;

void write_bins() {
  const char *path = systolab_link_variable("activity");
  std::FILE *file = path ? std::fopen(path, "w") : nullptr;
  if (!file) return;
  std::fprintf(file, "{\"cycles_per_bin\": %" PRIu64 ", \"engines\": {", cycles_per_bin);
  for (int engine = 0; engine < kEngineCount; ++engine) {
    std::fprintf(file, "%s\"%s\": [", engine ? ", " : "", kEngines[engine]);
    for (size_t bin = 0; bin < bins_begun; ++bin) std::fprintf(file, "%s%" PRIu64, bin ? "," : "", bins[bin][engine]);
    std::fputs("]", file);
  }
  std::fputs("}}\n", file);
  std::fclose(file);
}

void begin_bin() {
  if (bins_begun == 0) systolab_at_exit(SYSTOLAB_EXIT_LINK, write_bins);
  if (bins_begun == kBins) {
    for (size_t bin = 0; bin < kBins; ++bin)
      for (int engine = 0; engine < kEngineCount; ++engine)
        bins[bin][engine] = bin < kBins / 2 ? bins[2 * bin][engine] + bins[2 * bin + 1][engine] : 0;
    bins_begun /= 2;
    cycles_per_bin *= 2;
  }
  ++bins_begun;
  cycles_left_in_bin = cycles_per_bin;
}

}  // namespace

void systolab_sample_activity(int engines) {
  if (cycles_left_in_bin == 0) begin_bin();
  --cycles_left_in_bin;
  for (int engine = 0; engine < kEngineCount; ++engine) bins[bins_begun - 1][engine] += engines >> engine & 1;
}
