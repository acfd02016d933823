// The report's timeline. One device of an executable may use it, with sim/activity.cpp among its sources.
#ifndef SYSTOLAB_ACTIVITY_H
#define SYSTOLAB_ACTIVITY_H

// Call once in every counted cycle, from a harness or through DPI. Bits 0, 1 and 2 say that the device loads,
// computes and stores. With SYSTOLAB_ACTIVITY_HAS_CORE, bit 3 says that the core is awake.
// At exit their sums over time go to the file that SYSTOLAB_<DEVICE>_ACTIVITY names.
extern "C" void systolab_sample_activity(int engines);

#endif
