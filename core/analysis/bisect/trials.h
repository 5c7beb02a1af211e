#pragma once

#include "core/analysis/bisect/answer_judge.h"
#include "core/analysis/bisect/bisect.h"
#include "core/analysis/bisect/specimens.h"

#include <deque>

namespace tensorstep {

/// Gives specimens to the runner, and judges what comes back. It remembers each trial; references to them stay valid.
class RunnerTrials {
public:
    struct Trial : RunnerTrial {
        /// With the indices of the scenario's model.
        Judgement judgement = {};
        /// The outputs that the runner left out, where that is no failure.
        int missingCount = 0;
    };

    /// The arguments must outlive it.
    RunnerTrials(const BisectRequest& request, const BisectProgress& progress, const CancelFlag& cancel);

    const Specimens& specimens() const { return specimens_; }
    const std::deque<Trial>& all() const { return trials_; }

    /// `Exposure::None` comes first. A flawless run with `Exposure::All` teaches the runner's habits, by which that
    /// first trial is judged anew.
    const Trial& whole(Exposure exposure);
    /// Runs the same cut only once. Null for one that cannot be made, or that fails here too for being cut.
    const Trial* cut(const std::set<int>& nodes, Exposure exposure);
    /// See `Specimens::cutUnpacked`.
    const Trial* cutUnpacked(const std::set<int>& nodes, Exposure exposure);
    /// Once more, and with time to spare for a runner that is only slow.
    const Trial& repeat(const std::set<int>& nodes, Exposure exposure);
    const Trial& control();

private:
    struct Attempt {
        Specimen specimen;
        std::chrono::duration<double> limit;
        RunnerAnswer answer;
    };

    enum class Scope : uint8_t { Whole, WholeExposed, Part };

    Attempt attempt(Specimen specimen, std::chrono::duration<double> limit);
    LoadedScenario scenarioOf(const Attempt& attempt) const;
    Trial assess(std::string model, const Attempt& attempt, Scope scope) const;
    Trial& record(Trial trial);
    bool failsForBeingCut(const Attempt& attempt) const;
    void learnFrom(const Trial& trial, const Attempt& attempt);

    const BisectRequest& request_;
    const BisectProgress& progress_;
    const CancelFlag& cancel_;
    ExternalRunner runner_;
    Specimens specimens_;
    std::deque<Trial> trials_;
    std::map<std::pair<std::set<int>, Exposure>, const Trial*> cuts_;
    std::optional<Attempt> first_;
    RunnerHabits habits_;
};

} // namespace tensorstep
