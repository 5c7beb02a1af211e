#pragma once

// Finds the node that another runtime gets wrong or dies on, by giving parts of the model to the user's command.

#include "core/debug/cut_out.h"

#include <chrono>

namespace tensorstep {

constexpr std::chrono::seconds kRunnerTimeout{60};

struct BisectRequest {
    /// Its first invocation gives the inputs.
    LoadedScenario scenario;
    /// Only ever from the user, never from a file.
    std::string command;
    /// For each run.
    std::chrono::duration<double> timeout = kRunnerTimeout;
};

enum class Symptom : uint8_t { None, WrongValues, WrongShape, MissingOutput, Failure, Crash, Hang };

/// "wrong_values"
std::string toString(Symptom symptom);
/// Whether there were no outputs to judge.
constexpr bool hasDied(Symptom symptom)
{
    return symptom >= Symptom::MissingOutput;
}

/// One run of the command.
struct RunnerTrial {
    /// "nodes 4-7"
    std::string model;
    Symptom symptom = Symptom::None;
    /// A printable clause.
    std::string result = {};
    double seconds = 0;
    /// The end of what the runner printed. Untrusted bytes.
    std::string output = {};
};

struct Bisection {
    enum class Outcome : uint8_t {
        Healthy,
        /// Right as far as can be told, but some nodes cannot run here.
        Unchecked,
        Found,
        /// On every model.
        RunnerFails,
        /// On the whole model, but on no cut, or not twice.
        NotReproduced,
    };

    Outcome outcome = Outcome::Healthy;
    /// Printable sentences.
    std::string verdict = {};
    std::vector<std::string> notices = {};
    std::vector<RunnerTrial> trials = {};
    /// The place in `trials` of the run that the verdict tells of; none for a healthy runner.
    std::optional<size_t> evidence = {};

    /// The rest is for `Found`.
    std::optional<NodeId> suspect = {};
    /// The fewest that show the fault.
    std::set<int> nodes = {};
    /// For `saveCut`: those nodes with what they need, as the runner had them. It lacks the paths.
    CutRequest cut = {};
    std::optional<LoadedScenario> scenario = {};
};

/// "runner_fails"
std::string toString(Bisection::Outcome outcome);

/// Told of each run when it has been judged.
using BisectProgress = std::function<void(const RunnerTrial&)>;

/// Throws an Error when the command cannot be started.
Bisection bisect(const BisectRequest& request, const CancelFlag& cancel = CancelFlag::never(),
                 const BisectProgress& progress = {});

} // namespace tensorstep
