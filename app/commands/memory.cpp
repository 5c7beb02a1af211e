#include "core/analysis/memory/memory.h"

#include "app/cli/arguments.h"
#include "app/commands/commands.h"
#include "core/analysis/memory/budget.h"
#include "core/base/text.h"
#include "core/io/json_stream.h"

#include <algorithm>
#include <limits>

namespace tensorstep::app {
namespace {

std::string describeStep(const Model& model, const Lifetimes& lifetimes, int step)
{
    const std::optional<NodeId> node = lifetimes.nodeAt[step];
    return node ? describe(*node, model.codeOf(*node)) : "the inputs";
}

void printFigure(std::string_view name, int64_t bytes, const std::string& remark)
{
    fmt::print("{:<13}{:>14} bytes  {}\n", name, formatCount(bytes), remark);
}

std::string describeSaving(const MemoryReport& report)
{
    if (report.savedBytes() == 0) {
        const bool isLeast = report.greedy.bytes == report.lifetimes.peakBytes() && report.arena.scratch == 0;
        return isLeast ? "no plan can be smaller" : "none found makes the arena smaller";
    }
    return fmt::format("saves {} bytes ({:.1f}% of the arena); --write-plan puts it into a copy of the model",
                       formatCount(report.savedBytes()),
                       100 * static_cast<double>(report.savedBytes()) / static_cast<double>(report.arena.used()));
}

void printText(const Model& model, const MemoryReport& report, int64_t most)
{
    const Lifetimes& lifetimes = report.lifetimes;
    const int64_t fixed = report.fixedBlocks();
    const ArenaSize& arena = report.arena;
    const bool needsMoreAtFirst = arena.toDeclare() > arena.used();
    if (needsMoreAtFirst) {
        printFigure("To declare", arena.toDeclare(),
                    "AllocateTensors needs this much for its tables, and then uses less");
    }
    printFigure("Arena", arena.used(),
                needsMoreAtFirst ? "what arena_used_bytes() reports" : "the size to declare in firmware");
    printFigure("  Planned", report.greedy.bytes,
                fmt::format("TFLite Micro's greedy plan for {}{}", countOf(std::ssize(lifetimes.blocks), "tensor"),
                            fixed > 0 ? fmt::format(", {} at offline offsets", formatCount(fixed)) : ""));
    printFigure("  Scratch", arena.scratch, "what the kernels' buffers add to the plan");
    printFigure("  Persistent", arena.persistent, "records of tensors and nodes, multipliers and variables");
    printFigure("Flash", report.flashBytes, "the model's file");
    printFigure("Peak live", lifetimes.peakBytes(), "at " + describeStep(model, lifetimes, lifetimes.peakStep));
    printFigure("Tighter plan", report.tighter().bytes, describeSaving(report));
    fmt::print("{}\n\nLive at the peak:\n{:>14} {:>14} {:>13}  tensor\n", kArenaCaveat, "size", "offset", "steps");
    const std::vector<int> live = lifetimes.liveAt(lifetimes.peakStep);
    for (const int index : std::span(live).first(std::min(std::ssize(live), most))) {
        const Block& block = lifetimes.blocks[index];
        fmt::print("{:>14} {:>14} {:>13}  {}t{} {}\n", formatCount(block.size),
                   formatCount(report.greedy.offsets[index]), fmt::format("{}-{}", block.first, block.last),
                   block.id.subgraph > 0 ? fmt::format("{}:", block.id.subgraph) : "", block.id.tensor,
                   quotedName(model.at(block.id).name));
    }
    if (std::ssize(live) > most) {
        fmt::print("and {} more\n", formatCount(std::ssize(live) - most));
    }
}

void addIntegers(JsonStream& json, std::initializer_list<std::pair<std::string_view, int64_t>> fields)
{
    for (const auto& [name, value] : fields) {
        json.key(name);
        json.integer(value);
    }
}

void addPeak(JsonStream& json, const Model& model, const Lifetimes& lifetimes)
{
    json.key("peak");
    json.beginObject();
    addIntegers(json, {{"step", lifetimes.peakStep}});
    if (const std::optional<NodeId> node = lifetimes.nodeAt[lifetimes.peakStep]) {
        addIntegers(json, {{"subgraph", node->subgraph}, {"node", node->node}});
        json.key("op");
        json.text(model.codeOf(*node).name());
    }
    json.key("tensors");
    json.beginArray(false);
    for (const int index : lifetimes.liveAt(lifetimes.peakStep)) {
        const TensorId id = lifetimes.blocks[index].id;
        json.beginObject();
        addIntegers(json, {{"subgraph", id.subgraph}, {"tensor", id.tensor}});
        json.end();
    }
    json.end();
    json.end();
}

void addBlocks(JsonStream& json, const Model& model, const MemoryReport& report)
{
    json.key("tensors");
    json.beginArray(false);
    for (size_t index = 0; index < report.lifetimes.blocks.size(); ++index) {
        const Block& block = report.lifetimes.blocks[index];
        json.beginObject();
        addIntegers(json, {{"subgraph", block.id.subgraph},
                           {"tensor", block.id.tensor},
                           {"offset", report.greedy.offsets[index]},
                           {"size", block.size},
                           {"first", block.first},
                           {"last", block.last},
                           {"tighter_offset", report.tighter().offsets[index]}});
        json.key("offline");
        json.raw(block.fixedOffset ? "true" : "false");
        json.key("name");
        json.text(model.at(block.id).name);
        json.end();
    }
    json.end();
}

void addTexts(JsonStream& json, std::string_view name, const std::vector<std::string>& texts)
{
    json.key(name);
    json.beginArray(false);
    for (const std::string& text : texts) {
        json.text(text);
    }
    json.end();
}

void addBudget(JsonStream& json, const BudgetVerdict& verdict)
{
    json.key("budget");
    json.beginObject();
    addIntegers(json, {{"bytes", verdict.budget}});
    json.key("fits");
    json.raw(!verdict.fits ? "null" : *verdict.fits ? "true" : "false");
    json.key("answer");
    json.text(verdict.answer);
    addTexts(json, "advice", verdict.advice);
    json.end();
}

void printBudget(const BudgetVerdict& verdict)
{
    fmt::print("\nDoes it fit? {}\n", verdict.answer);
    for (const std::string& advice : verdict.advice) {
        fmt::print("- {}\n", advice);
    }
}

void printDocument(const Model& model, const MemoryReport& report, const std::optional<BudgetVerdict>& verdict)
{
    JsonStream json;
    json.beginObject();
    addIntegers(json, {{"arena_bytes", report.arena.used()},
                       {"declare_bytes", report.arena.toDeclare()},
                       {"scratch_bytes", report.arena.scratch},
                       {"persistent_bytes", report.arena.persistent},
                       {"flash_bytes", report.flashBytes},
                       {"tighter_arena_bytes", report.tighterArena.used()},
                       {"peak_live_bytes", report.lifetimes.peakBytes()},
                       {"planned_bytes", report.greedy.bytes},
                       {"tighter_bytes", report.tighter().bytes},
                       {"variable_bytes", report.lifetimes.variableBytes}});
    json.key("note");
    json.text(kArenaCaveat);
    addTexts(json, "warnings", report.warnings);
    if (verdict) {
        addBudget(json, *verdict);
    }
    addPeak(json, model, report.lifetimes);
    json.key("live_bytes");
    json.beginArray(true);
    for (const int64_t bytes : report.lifetimes.liveBytes) {
        json.integer(bytes);
    }
    json.end();
    addBlocks(json, model, report);
    json.end();
}

class MemoryCommand : public Command {
public:
    CommandHelp help() const override
    {
        return {"memory",
                "Size TFLite Micro's arena for a 32-bit device, and search for a tighter plan",
                {"tensorstep memory model.tflite", "tensorstep memory model.tflite --budget 128K",
                 "tensorstep memory model.tflite --write-plan planned.tflite"}};
    }

    void declare(Parser& parser) override
    {
        model_.declare(parser);
        entry_.declare(parser);
        parser.option("--budget", "SIZE", budget_, "Exit with 4 if the arena needs more than this: 128K, 2M or bytes");
        parser.option("--write-plan", "OUT.tflite", planPath_,
                      "Write a copy of the model with the tighter plan as OfflineMemoryAllocation metadata");
        parser.option("--csv", "OUT.csv", csvPath_, "Write each tensor's lifetime and offsets");
        parser.integer("--top", top_, 1, std::numeric_limits<int>::max(), "Tensors at the peak to list in the text");
        parser.flag("--json", json_, "Print JSON, with every tensor");
    }

    ExitCode run() override
    {
        const std::optional<int64_t> budget = parseByteSize(budget_);
        if (!budget && !budget_.empty()) {
            throw UsageError(fmt::format("--budget: {} is not a size, such as 128K, 2M or 20000", quotedName(budget_)));
        }
        const ModelPtr model = model_.open();
        const MemoryReport report = analyzeMemory(*model, entry_.resolve(*model));
        std::ranges::for_each(report.warnings, printNotice);
        if (!csvPath_.empty()) {
            writeMemoryCsv(*model, report, csvPath_);
        }
        if (!planPath_.empty()) {
            writeTighterModel(*model, report, planPath_);
            printNotice(report.offline
                            ? fmt::format("Wrote {} with a plan of {} bytes, for an arena of {}", planPath_,
                                          formatCount(report.offline->bytes), formatCount(report.tighterArena.used()))
                            : fmt::format("Wrote {} without new offsets: none that were found leave the arena as "
                                          "small as TFLite Micro's own plan does",
                                          planPath_));
        }
        const auto verdict = budget ? std::optional(judgeBudget(*model, report, *budget)) : std::nullopt;
        if (json_) {
            printDocument(*model, report, verdict);
        } else {
            printText(*model, report, top_.value_or(0));
            if (verdict) {
                printBudget(*verdict);
            }
        }
        return verdict && verdict->fits == false ? ExitCode::Stopped : ExitCode::Done;
    }

private:
    ModelArguments model_;
    EntryArguments entry_;
    std::string budget_;
    Path planPath_;
    Path csvPath_;
    std::optional<int64_t> top_ = 10;
    bool json_ = false;
};

} // namespace

std::unique_ptr<Command> makeMemoryCommand()
{
    return std::make_unique<MemoryCommand>();
}

} // namespace tensorstep::app
