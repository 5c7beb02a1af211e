#include "core/analysis/bisect/external_runner.h"

#include "core/base/text.h"
#include "core/io/npy.h"
#include "core/io/npz.h"
#include "core/model/open_model.h"
#include "core/runtime/elements.h"

namespace tensorstep {
namespace {

Tensor inOwnType(const Tensor& value, int tensor, const TensorInfo& info)
{
    if (value.type() == info.type) {
        return value;
    }
    const bool isWider = isInteger(value.type()) && isInteger(info.type) && bitsOf(value.type()) > bitsOf(info.type);
    require(isWider || (isFloat(value.type()) && isFloat(info.type)),
            "the runner wrote {} for {}, which holds {}; it has to write stored numbers", value.type(),
            describe(tensor, info), info.type);
    return converted(value, info.type);
}

void readOutputs(const Path& path, RunnerAnswer& answer)
{
    std::map<std::string, Tensor> arrays;
    try {
        require(std::filesystem::exists(path), "there is no file");
        for (NamedTensor& array : readNpz(path)) {
            arrays[array.name] = std::move(array.value);
        }
    } catch (const Error& error) {
        answer.problem = error.what();
    }
    const Subgraph& graph = answer.model->subgraphs[0];
    for (const int tensor : graph.outputs) {
        if (const auto found = arrays.find(fmt::format("t{}", tensor)); found != arrays.end()) {
            answer.outputs[tensor] = inOwnType(found->second, tensor, graph.tensors[tensor]);
        }
    }
}

} // namespace

std::vector<std::string> splitCommand(std::string_view command)
{
    std::vector<std::string> words;
    bool isInWord = false;
    char quote = 0;
    for (const char letter : command) {
        if (quote == 0 && (letter == ' ' || letter == '\t' || letter == '\n')) {
            isInWord = false;
            continue;
        }
        if (!std::exchange(isInWord, true)) {
            words.emplace_back();
        }
        if (quote == 0 ? letter == '"' || letter == '\'' : letter == quote) {
            quote = quote == 0 ? letter : '\0';
        } else {
            words.back() += letter;
        }
    }
    require(quote == 0, "the runner's command has a {} that is not closed", quote);
    require(!words.empty(), "the runner's command is empty");
    return words;
}

RunnerAnswer ExternalRunner::run(const std::function<void(const ByteSink&)>& writeModel, const TensorValues& inputs,
                                 std::chrono::duration<double> limit, const CancelFlag& cancel)
{
    // New names each time, so that nothing of an earlier run can pass for this one's.
    const std::string stem = fmt::format("run{}", ++runs_);
    const UnfinishedFile modelFile(folder_.path() / (stem + ".tflite"));
    const UnfinishedFile inputsFile(folder_.path() / (stem + "_inputs.npz"));
    const UnfinishedFile outputsFile(folder_.path() / (stem + "_outputs.npz"));
    AtomicFile model(modelFile.path());
    writeModel([&](ByteSpan bytes) {
        cancel.throwIfRequested();
        model.write(bytes);
    });
    model.commit();
    NpzWriter archive(inputsFile.path());
    for (const auto& [tensor, value] : inputs) {
        archive.add(fmt::format("t{}", tensor), value);
    }
    archive.commit();

    RunnerAnswer answer{openModel(modelFile.path())};
    std::vector<std::string> words = words_;
    words.insert(words.end(), {modelFile.path().string(), inputsFile.path().string(), outputsFile.path().string()});
    try {
        answer.command = runCommand(words, limit, cancel);
    } catch (const Error& error) {
        fail("the runner {}: {}", quotedName(words[0]), error.what());
    }
    if (answer.command.ending && answer.command.ending->exitStatus == 0) {
        readOutputs(outputsFile.path(), answer);
    }
    return answer;
}

} // namespace tensorstep
