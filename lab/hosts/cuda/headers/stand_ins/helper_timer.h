// The stopwatch of NVIDIA's samples. It counts the host's milliseconds, so it times the simulator.
#pragma once
#include <time.h>

class StopWatchInterface {
    double began = 0, total = 0;
    int sessions = 0;
    bool is_running = false;

    static double now() {
        timespec time;
        clock_gettime(CLOCK_MONOTONIC, &time);
        return time.tv_sec * 1e3 + time.tv_nsec / 1e6;
    }

public:
    void start() { began = now(), is_running = true; }
    void stop() { total += now() - began, sessions++, is_running = false; }
    void reset() { began = now(), total = sessions = 0; }
    float getTime() { return total + (is_running ? now() - began : 0); }
    float getAverageTime() { return sessions ? total / sessions : 0; }
};

inline bool sdkCreateTimer(StopWatchInterface **timer) { return *timer = new StopWatchInterface; }
inline bool sdkDeleteTimer(StopWatchInterface **timer) { delete *timer, *timer = nullptr; return true; }
inline bool sdkStartTimer(StopWatchInterface **timer) { if (*timer) (*timer)->start(); return true; }
inline bool sdkStopTimer(StopWatchInterface **timer) { if (*timer) (*timer)->stop(); return true; }
inline bool sdkResetTimer(StopWatchInterface **timer) { if (*timer) (*timer)->reset(); return true; }
inline float sdkGetTimerValue(StopWatchInterface **timer) { return *timer ? (*timer)->getTime() : 0; }
inline float sdkGetAverageTimerValue(StopWatchInterface **timer) { return *timer ? (*timer)->getAverageTime() : 0; }
