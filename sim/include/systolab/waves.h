// Records a window of cycles as FST, within a limit of size.
#ifndef SYSTOLAB_WAVES_H
#define SYSTOLAB_WAVES_H

#include <sys/stat.h>

#include <algorithm>
#include <cstdlib>
#include <fstream>
#include <string>

#include "systolab/timing.h"
#include "verilated_fst_c.h"

namespace systolab {

// The window is from SYSTOLAB_WAVES_FROM up to, but without, SYSTOLAB_WAVES_TO; the limit is SYSTOLAB_WAVES_BYTES.
// The file leaves out the reset, so cycle n begins at n * kPeriod.
class Waves {
 public:
  // Records nothing if `path` is null.
  void open(VerilatedContext &context, const char *path) {
    if (!path) return;
    path_ = path;
    context.trace(&file_, kAllLevels);
    file_.open(path);
    recording_ = true;
  }

  // Call once for each time step, after the model has settled.
  void sample(uint64_t time) {
    if (!recording_ || time < kResetCycles * kPeriod) return;
    time -= kResetCycles * kPeriod;
    const uint64_t cycle = time / kPeriod;
    if (cycle < from_) return;
    if (cycle >= to_) return close();
    const bool begins_cycle = cycle - from_ >= cycles_;
    full_ = begins_cycle && is_last_cycle_;
    if (full_) return close();
    const bool begins_block = begins_cycle && cycle - from_ >= next_weighing_;
    if (begins_block) file_.flush();  // The block before reaches the file only with the next dump.
    file_.dump(time);
    cycles_ = cycle - from_ + 1;
    if (begins_block) weigh(cycle - from_);
  }

  // Leaves `<path>.summary`: the number of cycles recorded, and 1 if the limit cut them short.
  void close() {
    if (!recording_) return;
    recording_ = false;
    file_.close();
    std::ofstream(path_ + ".summary") << cycles_ << ' ' << full_ << '\n';
  }

 private:
  static constexpr int kAllLevels = 99;
  static constexpr uint64_t kShortestBlock = 16, kLongestBlock = 8192;  // in cycles
  static constexpr uint64_t kBusyBytesACycle = 4096;                   // about what the default npu writes at work

  static uint64_t variable(const char *name, uint64_t fallback) {
    const char *text = std::getenv(name);
    return text ? std::strtoull(text, nullptr, 10) : fallback;
  }

  // FST's size shows only once a block is compressed. So blocks shrink as the limit nears: each is planned to
  // fill at most a quarter of the room that is left, if it is as dense as the densest so far, or as a busy
  // design's, since an idle start says little. systolab/executable/fst.py cuts off what still overshoots.
  void weigh(uint64_t cycles) {
    struct stat status;
    const uint64_t bytes = stat(path_.c_str(), &status) == 0 ? status.st_size : 0;
    if (bytes > weighed_bytes_) {
      bytes_a_cycle_ = std::max(bytes_a_cycle_, (bytes - weighed_bytes_) / (cycles - weighed_cycles_) + 1);
      weighed_bytes_ = bytes;
      weighed_cycles_ = cycles;
    }
    const uint64_t room = limit_ - std::min(limit_, bytes);
    const uint64_t block = room / 4 / std::max(bytes_a_cycle_, kBusyBytesACycle);
    is_last_cycle_ = room / 4 / bytes_a_cycle_ < kShortestBlock;
    next_weighing_ = cycles + std::clamp(std::min(block, cycles), kShortestBlock, kLongestBlock);
  }

  const uint64_t from_ = variable("SYSTOLAB_WAVES_FROM", 0);
  const uint64_t to_ = variable("SYSTOLAB_WAVES_TO", UINT64_MAX);
  const uint64_t limit_ = variable("SYSTOLAB_WAVES_BYTES", UINT64_MAX);
  VerilatedFstC file_;
  std::string path_;
  bool recording_ = false, is_last_cycle_ = false, full_ = false;
  uint64_t cycles_ = 0, next_weighing_ = kShortestBlock;
  uint64_t weighed_cycles_ = 0, weighed_bytes_ = 0, bytes_a_cycle_ = 1;
};

}  // namespace systolab

#endif
