#include "app/cli/scenario_arguments.h"
#include "app/commands/commands.h"
#include "app/window/application.h"
#include "core/base/text.h"
#include "core/debug/debugger.h"
#include "core/layout/structure.h"
#include "ui/framework/widgets/paths.h"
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
                 "tensorstep export model.tflite --fit 16:9 --no-weights --transparent --output slide.png",
                 "tensorstep export model.tflite --output report.html"}};
    }

    void declare(Parser& parser) override
    {
        std::vector<std::string> overlays;
        for (const ui::OverlaySource& source : ui::standardOverlays()) {
            overlays.push_back(source.id.toStdString());
        }
        parser.required("file", "FILE", scenario_.model.path, "The model, or a workspace");
        parser.required("--output", "X.svg|.png|.pdf|.dot|.json|.html", output_, "The file to write");
        parser.choice("--overlay", overlay_, overlays, "What the colours show; one that needs values runs the model");
        parser.option("--until", "NODE", until_, "Show the state before this node, or with 'end' after a whole run");
        parser.flag("--horizontal", settings_.horizontal, "Lay the graph out from left to right");
        parser.flag("--group", settings_.groupByStructure,
                    "Gather nodes by the paths in their names, and fold what repeats");
        parser.repeated("--expand", "GROUP", expanded_, "Group, and draw the first group of this name open");
        parser.flag("--names", settings_.names, "Show each node's output name");
        parser.flag("--options", settings_.options, "Show each node's options");
        parser.flag("--no-weights", noWeights_, "Leave out each node's constants");
        parser.flag("--no-fold", noFolding_, "Draw conversions of weights as nodes of their own");
        parser.choice("--theme", theme_, {"light", "dark"}, "The colours");
        parser.option("--fit", "W:H|page", fit_, "Wrap the graph into columns that fill this shape, such as 16:9");
        parser.flag("--transparent", style_.isTransparent, "Leave out the background");
        parser.flag("--no-legend", noLegend_, "Leave out the legend");
        parser.flag("--no-marks", noMarks_, "Leave out the marks of the run");
        scenario_.declare(parser);
    }

    ExitCode run() override
    {
        const QString path = ui::fromPath(output_);
        const std::optional<ui::ExportFormat> format = ui::exportFormatOf(path);
        if (!format) {
            throw UsageError(fmt::format("--output takes a .svg, .png, .pdf, .dot, .json or .html file, not {}",
                                         quotedName(output_.string())));
        }
        style_.aspect = aspectToFit(*format);
        style_.hasLegend = !noLegend_;
        style_.hasRunMarks = !noMarks_;
        const auto application = startApplication(Display::Never);
        Debugger debugger(scenario_.load(scenario_.open()));
        const ModelPtr model = debugger.loaded().model();
        const int subgraph = debugger.scenario().invocations.back().subgraph;
        const ui::OverlaySource& overlay =
            *std::ranges::find(ui::standardOverlays(), QString::fromStdString(overlay_), &ui::OverlaySource::id);

        ui::Decoration decoration{.support = std::make_shared<SupportTable>(debugger.supportTable())};
        const bool showsRun = !until_.empty() || overlay.followsRun;
        if (showsRun || format == ui::ExportFormat::Html) {
            printInputNotices(debugger.loaded());
        }
        if (showsRun) {
            decoration.snapshot = runModel(debugger, subgraph);
        }
        const int shown = until_.empty() || until_ == "end" ? subgraph : parseNode(*model, subgraph, until_).subgraph;
        decoration.overlay = overlay({model, shown, decoration.snapshot, decoration.support});

        settings_.weights = !noWeights_;
        settings_.foldConstants = !noFolding_ && format != ui::ExportFormat::Json;
        expandGroups(*model, shown);
        style_.theme = theme_ == "dark" ? &ui::Theme::night() : &ui::Theme::light();
        const ui::Picture picture =
            ui::Picture::whole(ui::layOutSubgraph(model, shown, settings_), std::move(decoration), style_);
        if (const std::string notice = ui::exportPicture(picture, path, &debugger.loaded()); !notice.empty()) {
            printNotice(notice);
        }
        return ExitCode::Done;
    }

private:
    double aspectToFit(ui::ExportFormat format) const
    {
        if (fit_.empty()) {
            return 0;
        }
        if (format == ui::ExportFormat::Dot || format == ui::ExportFormat::Json) {
            throw UsageError("--fit is for pictures, not for .dot or .json");
        }
        constexpr double kMostOblong = 100;
        const QStringList sides = QString::fromStdString(fit_).split(':');
        const double aspect = fit_ == "page" ? ui::kPageAspect : sides[0].toDouble() / sides.back().toDouble();
        if ((fit_ == "page" || sides.size() == 2) && aspect >= 1 / kMostOblong && aspect <= kMostOblong) {
            return aspect;
        }
        throw UsageError(
            fmt::format("--fit takes 'page', or a shape from 1:100 to 100:1 such as 16:9, not {}", quotedName(fit_)));
    }

    void expandGroups(const Model& model, int subgraph)
    {
        if (expanded_.empty()) {
            return;
        }
        settings_.groupByStructure = true;
        const layout::Grouping grouping = layout::groupByStructure(model, subgraph);
        const layout::Outline outline(grouping, static_cast<int>(grouping.groupOf.size()));
        for (const std::string& name : expanded_) {
            const auto found = std::ranges::find_if(outline.members, [&](layout::Outline::Member member) {
                return member.group >= 0 && grouping.groups[member.group].name == name;
            });
            if (found == outline.members.end()) {
                throw UsageError(fmt::format("--expand: the graph has no group named {}", quotedName(name)));
            }
            for (const int group : grouping.pathTo(found->group)) {
                settings_.collapsed[subgraph][group] = false;
            }
        }
    }

    SnapshotPtr runModel(Debugger& debugger, int subgraph) const
    {
        const Goal goal =
            until_.empty() || until_ == "end" ? Goal{} : Goal::before(parseNode(debugger.model(), subgraph, until_));
        if (const Stop& stop = debugger.run(goal); stop.reason != StopReason::Breakpoint && !stop.message.empty()) {
            printNotice(stop.message);
        }
        return debugger.snapshot();
    }

    ScenarioArguments scenario_;
    ui::LayoutSettings settings_;
    ui::PictureStyle style_;
    std::vector<std::string> expanded_;
    std::string fit_;
    Path output_;
    std::string overlay_ = "family";
    std::string until_;
    std::string theme_ = "light";
    bool noWeights_ = false;
    bool noFolding_ = false;
    bool noLegend_ = false;
    bool noMarks_ = false;
};

} // namespace

std::unique_ptr<Command> makeExportCommand()
{
    return std::make_unique<ExportCommand>();
}

} // namespace tensorstep::app
