// The timer of Udacity's course, made of two events.
#pragma once

struct GpuTimer {
    cudaEvent_t start, stop;

    GpuTimer() { cudaEventCreate(&start), cudaEventCreate(&stop); }
    ~GpuTimer() { cudaEventDestroy(start), cudaEventDestroy(stop); }
    void Start() { cudaEventRecord(start); }
    void Stop() { cudaEventRecord(stop); }
    float Elapsed() {
        float milliseconds = 0;
        cudaEventSynchronize(stop);
        cudaEventElapsedTime(&milliseconds, start, stop);
        return milliseconds;
    }
};
