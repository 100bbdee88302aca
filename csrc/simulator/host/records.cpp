// Writes faults and launches as lines of text, immediately, so that a crash loses none. Also watches a
// running kernel.
#include <execinfo.h>
#include <signal.h>
#include <sys/time.h>
#include <unistd.h>

#include <cstdio>
#include <cstring>
#include <set>

#include "core.h"
#include "host/program.h"

namespace simulator {
namespace {

constexpr const char* kKinds[] = {"instruction", "memory",     "queue",  "synchronisation",
                                  "undefined",   "race",       "hang",   "assertion",
                                  "unmodelled",  "truncation", "padding"};
constexpr int kFrames = 24, kPatienceSeconds = 10;
constexpr int kSignals[] = {SIGVTALRM, SIGSEGV, SIGBUS, SIGFPE, SIGILL, SIGABRT};

int records = -1;
const GlobalMemory* watched_memory = nullptr;
uint64_t last_advances = 0;
int idle_seconds = 0;
struct sigaction displaced[std::size(kSignals)];

void write_fault(const char* kind, void* const* frames, int count, const char* message) {
    dprintf(records, "fault\t%s\t", kind);
    for (int i = 0; i < count; ++i) dprintf(records, "%p ", frames[i]);
    dprintf(records, "\t%s\n", message);
}

void on_signal(int signal) {
    const Core* core = Core::running;
    if (signal == SIGVTALRM) {
        idle_seconds = watched_memory->advances == last_advances ? idle_seconds + 1 : 0;
        last_advances = watched_memory->advances;
        if (idle_seconds < kPatienceSeconds || !core) return;
    }
    char message[400];
    const int named = core
                          ? std::snprintf(message, 200, "kernel %.120s, core %u: ", core->launch->kernel.name,
                                          core->identity.index)
                          : 0;
    if (signal == SIGVTALRM) {
        std::sprintf(message + named,
                     "it has touched no new device memory in %d s, and is taken to loop for ever",
                     kPatienceSeconds);
    } else {
        std::sprintf(message + named, "it crashed: %.100s", strsignal(signal));
    }
    void* frames[kFrames];
    write_fault(signal == SIGVTALRM ? "hang"
                : signal == SIGABRT ? "assertion"
                                    : "crash",
                frames, backtrace(frames, kFrames), message);
    std::fflush(stdout);
    _exit(1);
}

}  // namespace

void start_records(int descriptor) {
    records = descriptor;
    void* frame;
    backtrace(&frame, 1);  // loads the unwinder, which a signal handler could not
}

void record_fault(Fault kind, const char* message) {
    static std::set<std::vector<void*>> seen;
    std::vector<void*> frames(kFrames);
    frames.resize(backtrace(frames.data(), kFrames));
    if (seen.insert(frames).second)
        write_fault(kKinds[static_cast<int>(kind)], frames.data(), frames.size(), message);
}

void record_launch(const Kernel& kernel, const SimulatorReport& report) {
    for (const TraceSpan* span = report.spans; span < report.spans + report.span_count; ++span) {
        dprintf(records, "span\t%a\t%a\t%a\t%s\t%u\t%u\t%u\n", span->start, span->end, span->busy,
                span->name ? span->name : "", span->instructions, span->core, span->pipe);
    }
    dprintf(records, "launch\t%s\t%d\t%u\t%lu\t%lu\t%lu\t%a\t%a", kernel.name, report.cube, kernel.blocks,
            report.bytes_read, report.bytes_written, report.ub_bytes, report.seconds,
            report.roofline_seconds);
    for (double busy : report.busy_seconds) dprintf(records, "\t%a", busy);
    dprintf(records, "\n");
}

Watch::Watch(const GlobalMemory& memory) {
    static char stack[256 << 10];  // the kernel's own stack may have overflowed
    const stack_t spare{stack, 0, sizeof(stack)};
    sigaltstack(&spare, nullptr);
    watched_memory = &memory;
    struct sigaction action{};
    action.sa_handler = on_signal;
    action.sa_flags = SA_ONSTACK | SA_RESTART;
    for (size_t i = 0; i < std::size(kSignals); ++i) sigaction(kSignals[i], &action, &displaced[i]);
    const itimerval each_second{{1, 0}, {1, 0}};
    setitimer(ITIMER_VIRTUAL, &each_second, nullptr);
    ++Core::watched;
}

Watch::~Watch() {
    --Core::watched;
    const itimerval never{};
    setitimer(ITIMER_VIRTUAL, &never, nullptr);
    for (size_t i = 0; i < std::size(kSignals); ++i) sigaction(kSignals[i], &displaced[i], nullptr);
}

}  // namespace simulator
