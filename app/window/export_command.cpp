#include "app/cli/arguments.h"
#include "app/cli/input_arguments.h"
#include "app/commands/commands.h"
#include "app/window/application.h"
#include "core/base/text.h"
#include "core/debug/debugger.h"
#include "ui/graph/export/export.h"
#include "ui/graph/view_settings.h"

namespace tensorstep::app {
namespace {

class ExportCommand : public Command {
public:
    CommandHelp help() const override
    {
        return {"export",
                "Save the graph as a picture, a listing or a report",
                {"tensorstep export model.tflite --output graph.svg",
                 "tensorstep export model.tflite --input cat.jpg --until 12 --overlay range --output graph.png",
                 "tensorstep export model.tflite --output report.html"}};
    }

    void declare(Parser& parser) override
    {
        std::vector<std::string> overlays;
        for (const ui::OverlaySource& source : ui::standardOverlays()) {
            overlays.push_back(source.id.toStdString());
        }
        model_.declare(parser);
        parser.required("--output", "X.svg|.png|.pdf|.dot|.json|.html", output_, "The file to write");
        parser.choice("--overlay", overlay_, overlays, "What the colours show; one that needs values runs the model");
        parser.option("--until", "NODE", until_, "Show the state before this node, or with 'end' after a whole run");
        parser.flag("--horizontal", settings_.horizontal, "Lay the graph out from left to right");
        parser.flag("--group", settings_.groupByNames, "Collapse nodes into groups by the paths in their names");
        parser.flag("--names", settings_.names, "Show each node's output name");
        parser.flag("--options", settings_.options, "Show each node's options");
        parser.flag("--no-weights", noWeights_, "Leave out each node's constants");
        parser.flag("--no-fold", noFolding_, "Draw conversions of weights as nodes of their own");
        parser.choice("--theme", theme_, {"light", "dark"}, "The colours");
        entry_.declare(parser);
        inputs_.declare(parser);
        engine_.declare(parser);
    }

    ExitCode run() override
    {
        const QString path = QString::fromStdString(output_);
        const std::optional<ui::ExportFormat> format = ui::exportFormatOf(path);
        if (!format) {
            throw UsageError(fmt::format("--output takes a .svg, .png, .pdf, .dot, .json or .html file, not {}",
                                         quotedName(output_)));
        }
        const auto application = startApplication(Display::Never);
        const ModelPtr model = model_.open();
        const int subgraph = entry_.resolve(*model);
        const ui::OverlaySource& overlay =
            *std::ranges::find(ui::standardOverlays(), QString::fromStdString(overlay_), &ui::OverlaySource::id);

        Debugger debugger(model, engine_.options());
        ui::Decoration decoration{.support = std::make_shared<SupportTable>(debugger.supportTable())};
        const bool showsRun = !until_.empty() || overlay.followsRun;
        std::optional<CheckedRun> run;
        if (showsRun || format == ui::ExportFormat::Html) {
            run = prepareRun(*model, subgraph);
        }
        if (showsRun) {
            decoration.snapshot = runModel(debugger, *run);
        }
        const int shown = until_.empty() || until_ == "end" ? subgraph : parseNode(*model, subgraph, until_).subgraph;
        decoration.overlay = overlay({model, shown, decoration.snapshot, decoration.support});

        settings_.weights = !noWeights_;
        settings_.foldConstants = !noFolding_ && format != ui::ExportFormat::Json;
        ui::Picture picture = ui::Picture::whole(ui::layOutSubgraph(model, shown, settings_), std::move(decoration));
        picture.theme = theme_ == "dark" ? &ui::Theme::night() : &ui::Theme::light();
        if (const std::string notice = ui::exportPicture(picture, path, run ? &*run : nullptr); !notice.empty()) {
            printNotice(notice);
        }
        return ExitCode::Done;
    }

private:
    CheckedRun prepareRun(const Model& model, int subgraph) const
    {
        return {.engine = engine_.options(),
                .subgraph = subgraph,
                .inputs = inputs_.prepare(model, subgraph, engine_.options().seed),
                .randomInputs = hasRandomInput(model.subgraphs[subgraph], inputs_.sources(model, subgraph))};
    }

    SnapshotPtr runModel(Debugger& debugger, const CheckedRun& run) const
    {
        const Goal goal = until_.empty() || until_ == "end"
                              ? Goal{}
                              : Goal::before(parseNode(debugger.model(), run.subgraph, until_));
        debugger.setStepLimit(run.stepLimit);
        debugger.begin(run.subgraph, run.inputs.values);
        if (const Stop& stop = debugger.run(goal); stop.reason != StopReason::Breakpoint && !stop.message.empty()) {
            printNotice(stop.message);
        }
        return debugger.snapshot();
    }

    ModelArguments model_;
    EntryArguments entry_;
    InputArguments inputs_;
    EngineArguments engine_;
    ui::LayoutSettings settings_;
    std::string output_;
    std::string overlay_ = "family";
    std::string until_;
    std::string theme_ = "light";
    bool noWeights_ = false;
    bool noFolding_ = false;
};

} // namespace

std::unique_ptr<Command> makeExportCommand()
{
    return std::make_unique<ExportCommand>();
}

} // namespace tensorstep::app
