// What the debugger adds to 100,000 invocations of a streaming model. docs/sequences.md has the figures.

#include "core/debug/debugger.h"
#include "core/model/open_model.h"
#include "core/scenario/feeds.h"

#include <sys/resource.h>

#include <ctime>
#include <random>

using namespace tensorstep;

namespace {

constexpr int64_t kInvocations = 100'000;
constexpr int kJumps = 200;

/// Processor time, which other programs disturb less than the clock.
double millisecondsOf(const std::function<void()>& work)
{
    const std::clock_t start = std::clock();
    work();
    return 1e3 * static_cast<double>(std::clock() - start) / CLOCKS_PER_SEC;
}

void measure(const std::string& modelPath, const std::string& frames)
{
    const ModelPtr model = openModel(modelPath);
    const InputSources stream{
        {streamedInputFor(*model, 0, frames, {}), {.kind = InputSource::Kind::Stream, .path = frames}}};
    Scenario scenario{.model = model, .invocations = {{0, withLikelyFeeds(*model, 0, stream)}}};
    scenario.invocations[0].repeat = (kInvocations - 1) / LoadedScenario(scenario).invocationCount() + 1;
    const LoadedScenario loaded(scenario);
    const int64_t count = loaded.invocationCount();

    const std::unique_ptr<Interpreter> interpreter = loaded.engine().interpreterFor(model);
    const std::vector<Tensor> inputs = loaded.inputsOf({})->values;
    const double bare = millisecondsOf([&] {
        for (int64_t invocation = 0; invocation < count; ++invocation) {
            interpreter->invoke(inputs);
        }
    });
    Debugger debugger(loaded);
    const double debugged =
        millisecondsOf([&] { require(debugger.run().reason == StopReason::Finished, "{}", debugger.stop().message); });
    double slowestJump = 0;
    std::mt19937_64 random;
    for (int jump = 0; jump < kJumps; ++jump) {
        const Moment target{static_cast<int64_t>(random() % count), std::numeric_limits<int64_t>::max()};
        slowestJump = std::max(slowestJump, millisecondsOf([&] { debugger.goTo(target); }));
    }
    rusage usage{};
    getrusage(RUSAGE_SELF, &usage);
    fmt::print("{} invocations: {:.0f} ms bare, {:.0f} ms in the debugger ({:.2f} times)\n", count, bare, debugged,
               debugged / bare);
    fmt::print("slowest of {} jumps: {:.1f} ms\npeak memory: {} MiB\n", kJumps, slowestJump, usage.ru_maxrss >> 10);
}

} // namespace

int main(int argc, char** argv)
{
    try {
        require(argc == 3, "usage: sequence_bench MODEL FRAMES");
        measure(argv[1], argv[2]);
        return 0;
    } catch (const Error& error) {
        fmt::print(stderr, "{}\n", error.what());
        return 1;
    }
}
