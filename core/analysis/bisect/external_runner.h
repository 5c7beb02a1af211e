#pragma once

#include "core/model/write_model.h"
#include "core/platform/command.h"
#include "core/platform/unfinished_file.h"
#include "core/runtime/tensor.h"

#include <map>

namespace tensorstep {

/// By tensor index.
using TensorValues = std::map<int, Tensor>;

/// At spaces, except between single or double quotes. Fails for an open quote, and without a word.
std::vector<std::string> splitCommand(std::string_view command);

struct RunnerAnswer {
    /// What it ran.
    ModelPtr model;
    CommandResult command;
    /// The model's outputs that it wrote, in their own types but in any shape.
    TensorValues outputs;
    /// Why it wrote none that can be read, although it exited with 0.
    std::string problem;
};

/// The user's command for another runtime, which is called as `COMMAND MODEL INPUTS.npz OUTPUTS.npz`.
class ExternalRunner {
public:
    explicit ExternalRunner(std::string_view command) : words_(splitCommand(command)) {}

    /// Throws an Error when the command cannot be started, and when an output has another type than its tensor.
    RunnerAnswer run(const std::function<void(const ByteSink&)>& writeModel, const TensorValues& inputs,
                     std::chrono::duration<double> limit, const CancelFlag& cancel);

private:
    std::vector<std::string> words_;
    ScratchFolder folder_;
    int runs_ = 0;
};

} // namespace tensorstep
