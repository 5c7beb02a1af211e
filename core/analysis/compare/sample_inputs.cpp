#include "core/analysis/compare/sample_inputs.h"

#include "core/analysis/compare/tensor_dump.h"
#include "core/runtime/elements.h"

#include <filesystem>

namespace tensorstep {
namespace {

/// Random values that B cannot hold would say nothing about the model.
void drawFromRangeOfB(const ComparisonRequest& request, const ComparisonRow& row, PreparedInputs& inputs)
{
    const std::vector<int>& ports = request.a.model->subgraphs[request.a.subgraph].inputs;
    const size_t position = std::ranges::find(ports, row.tensor) - ports.begin();
    const TensorId inB{request.b.subgraph, row.tensorB};
    const Shape shape = inputs.values[position].shape();
    const RealMapping mapping(*request.b.model, inB, shape);
    if (isFloat(inputs.values[position].type()) && mapping.isQuantized()) {
        const PreparedInput drawn = prepareInput(*request.b.model, inB, {.shape = shape}, request.engine.seed, {});
        inputs.reals[position] = mapping.dequantize(drawn.value);
        inputs.values[position] = converted(inputs.reals[position], inputs.values[position].type());
        inputs.notices.push_back(fmt::format("the random values of t{} are drawn from B's range", row.tensor));
    }
}

} // namespace

std::vector<std::string> listSampleFiles(const std::string& folder)
{
    std::error_code error;
    std::vector<std::string> files;
    for (std::filesystem::directory_iterator entry(folder, error), end; !error && entry != end;
         entry.increment(error)) {
        std::error_code unreadable;
        if (entry->is_regular_file(unreadable) && !entry->path().filename().string().starts_with('.')) {
            files.push_back(entry->path().string());
        }
    }
    require(!error, "{}: the folder cannot be read: {}", folder, error.message());
    require(!files.empty(), "{}: the folder holds no files", folder);
    std::ranges::sort(files);
    return files;
}

PreparedInputs inputsOfA(const ComparisonRequest& request, const std::vector<ComparisonRow>& rows,
                         const std::string& file)
{
    const ModelPtr& model = request.a.model;
    const int subgraph = request.a.subgraph;
    std::map<int, InputSource> sources = request.sources;
    if (!file.empty()) {
        for (auto& [tensor, source] : assignFile(*model, subgraph, file)) {
            source.image = request.image;
            sources.insert_or_assign(tensor, source);
        }
    }
    if (request.b.isDump()) {
        sources.merge(TensorDump(request.a, request.b.dumpPath).inputSources());
    }
    PreparedInputs inputs = prepareInputs(*model, subgraph, sources, request.engine.seed, request.decoder);
    for (const ComparisonRow& row : rows) {
        const auto source = sources.find(row.tensor);
        if (row.node < 0 && !request.b.isDump() &&
            (source == sources.end() || source->second.kind == InputSource::Kind::Random)) {
            drawFromRangeOfB(request, row, inputs);
        }
    }
    return inputs;
}

std::vector<Tensor> inputsOfB(const ComparisonRequest& request, const Matching& matching, const PreparedInputs& inputs)
{
    const Subgraph& graphA = request.a.model->subgraphs[request.a.subgraph];
    const Model& model = *request.b.model;
    std::vector<Tensor> values;
    for (const int tensor : model.subgraphs[request.b.subgraph].inputs) {
        const TensorId id{request.b.subgraph, tensor};
        const TensorInfo& info = model.at(id);
        const int partner = matching.tensors.inA(tensor);
        const size_t position = std::ranges::find(graphA.inputs, partner) - graphA.inputs.begin();
        if (position == graphA.inputs.size()) {
            values.push_back(prepareInput(model, id, {}, request.engine.seed, request.decoder).value);
            continue;
        }
        const TensorInfo& infoA = graphA.tensors[partner];
        require(infoA.type == info.type || areComparable(infoA.type, info.type),
                "{}: {} holds {}, but A's input holds {}", model.path, describe(tensor, info), info.type, infoA.type);
        Tensor value =
            storeAlike(infoA, info) ? inputs.values[position] : storedAs(model, id, {inputs.reals[position], {}});
        const bool reshapes = value.shape() != info.shape && value.count() == info.shape.count();
        values.push_back(reshapes && infoA.shape != info.shape ? value.reshaped(info.shape) : value);
    }
    return values;
}

} // namespace tensorstep
