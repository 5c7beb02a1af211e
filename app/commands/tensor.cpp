#include "app/cli/arguments.h"
#include "app/cli/json_output.h"
#include "app/commands/commands.h"
#include "app/commands/tensor_print.h"
#include "core/base/path.h"
#include "core/base/text.h"
#include "core/io/csv.h"
#include "core/io/data_file.h"
#include "core/io/npy.h"
#include "core/io/npz.h"
#include "core/io/text_encoding.h"
#include "core/model/links.h"
#include "core/platform/mapped_file.h"
#include "core/platform/standard_streams.h"
#include "core/runtime/constants.h"
#include "core/runtime/real_values.h"

#include <limits>

namespace tensorstep::app {
namespace {

class TensorCommand : public Command {
public:
    CommandHelp help() const override
    {
        return {"tensor",
                "Print or save a constant, such as a layer's weights",
                {"tensorstep tensor model.tflite 1 --bytes",
                 "tensorstep tensor model.tflite conv/kernel --dequantize --output kernel.npy",
                 "tensorstep tensor model.tflite --all --output weights.npz"}};
    }

    void declare(Parser& parser) override
    {
        model_.declare(parser);
        parser.option("tensor", "INDEX_OR_NAME", reference_,
                      "A tensor's index (not its buffer's), t<index>, or its name");
        entry_.declare(parser);
        parser.flag("--bytes", print_.bytes, "Also print the stored bytes");
        parser.flag("--dequantize", print_.dequantize, "Give the real values of a quantized tensor");
        parser.option("--output", "FILE", output_, "Save as .npy, .csv or .bin; with --all, as .npz");
        parser.flag("--all", all_, "Save every constant of the subgraph, keyed t<index>");
        parser.integer("--limit", limit_, 0, kNoLimit, "The most values to print as text; 0 for all");
        parser.flag("--json", json_, "Print JSON, with every value");
    }

    ExitCode run() override
    {
        const std::string format = checkedFormat();
        const ModelPtr model = model_.open();
        const int subgraph = entry_.resolve(*model);
        if (all_) {
            saveAll(*model, subgraph);
            return ExitCode::Done;
        }
        const TensorId id = findConstant(*model, subgraph);
        if (!output_.empty()) {
            save(*model, id, format);
        }
        print_.limit = limit_.value_or(0) != 0 ? *limit_ : kNoLimit;
        if (json_) {
            printTensorJson(*model, id, print_);
        } else if (output_.empty()) {
            printTensorText(*model, id, print_);
        } else {
            fmt::print("Saved {} to {}\n", describe(id.tensor, model->at(id)), printable(output_.string()));
        }
        return ExitCode::Done;
    }

private:
    static constexpr int64_t kNoLimit = std::numeric_limits<int64_t>::max();

    std::string checkedFormat() const
    {
        std::string format = lowerCase(output_.extension().string());
        if (isStandardStream(output_)) {
            format = all_ ? ".npz" : ".npy";
        }
        if (all_ != reference_.empty()) {
            throw UsageError("name one tensor, by its index or its name, or else give --all");
        }
        if (all_ && format != ".npz") {
            throw UsageError("--all needs --output FILE.npz");
        }
        if (!all_ && !output_.empty() && format != ".npy" && format != ".csv" && format != ".bin") {
            throw UsageError(fmt::format("--output {} must end in .npy, .csv or .bin", quotedName(output_.string())));
        }
        return format;
    }

    TensorId findConstant(const Model& model, int subgraph) const
    {
        TensorId id{subgraph, 0};
        try {
            id.tensor = findTensor(model, subgraph, reference_);
        } catch (const Error& error) {
            throw UsageError(error.what());
        }
        const TensorInfo& info = model.at(id);
        const std::string name = describe(id.tensor, info);
        require(info.missingData.empty(), "{} cannot be read: {}", name, info.missingData);
        require(info.isConstant() || info.sparsity || info.shape.count() == 0,
                "{} is not a constant: it gets its value in a run; see 'tensorstep run --save-all'", name);
        if (print_.dequantize) {
            naming(name, [&] { requireKnownQuantization(info); });
        }
        return id;
    }

    Tensor valueOf(const Model& model, TensorId id) const
    {
        const Tensor stored = constantValue(model, id);
        return print_.dequantize ? RealMapping(model, id, stored.shape()).dequantize(stored) : stored;
    }

    void save(const Model& model, TensorId id, const std::string& format) const
    {
        if (format == ".npy") {
            writeNpy(output_, valueOf(model, id));
        } else if (format == ".csv") {
            writeCsv(output_, valueOf(model, id));
        } else if (print_.dequantize) {
            writeRaw(output_, valueOf(model, id));
        } else {
            writeFileAtomically(output_, asText(model.at(id).data));
        }
    }

    void saveAll(const Model& model, int subgraph) const
    {
        NpzWriter archive(output_);
        std::vector<int> saved;
        for (TensorId id{subgraph, 0}; model.contains(id); ++id.tensor) {
            const TensorInfo& info = model.at(id);
            if (info.isConstant() && !hasNumpyForm(info.type)) {
                printNotice(
                    fmt::format("{} is left out: NumPy has no form for {}", describe(id.tensor, info), info.type));
            } else if (info.isConstant() && print_.dequantize && info.quantization.isCustom) {
                printNotice(describe(id.tensor, info) + " is left out: its custom quantization gives no real values");
            } else if (info.isConstant()) {
                archive.add(fmt::format("t{}", id.tensor), valueOf(model, id));
                releaseMappedPages(info.data);
                saved.push_back(id.tensor);
            }
        }
        archive.commit();
        if (json_) {
            printJson({{"output", output_}, {"subgraph", subgraph}, {"tensors", saved}});
        } else {
            fmt::print("Saved {} to {}\n", countOf(std::ssize(saved), "constant"), printable(output_.string()));
        }
    }

    ModelArguments model_;
    EntryArguments entry_;
    TensorPrintOptions print_;
    std::string reference_;
    Path output_;
    std::optional<int64_t> limit_ = 1024;
    bool all_ = false;
    bool json_ = false;
};

} // namespace

std::unique_ptr<Command> makeTensorCommand()
{
    return std::make_unique<TensorCommand>();
}

} // namespace tensorstep::app
