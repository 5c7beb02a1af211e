#include "ui/graph/export/html_report.h"

#include "core/analysis/targets/registrations.h"
#include "core/base/text.h"
#include "core/model/names.h"
#include "ui/graph/export/writers.h"

namespace tensorstep::ui {
namespace {

constexpr std::string_view kStyle = R"(
body { font: 14px/1.5 system-ui, sans-serif; color: #1f2530; background: #fff; max-width: 72em; margin: 2em auto;
       padding: 0 1em }
h1 { font-size: 1.6em; margin-bottom: 0 }
h2 { font-size: 1.15em; margin-top: 1.8em }
nav a { color: #2563d9; margin-right: 1em; text-decoration: none }
table { border-collapse: collapse }
th, td { text-align: left; vertical-align: top; padding: .25em 1.4em .25em 0; border-bottom: 1px solid #e6e9ee }
th { color: #667085; font-weight: 500 }
td { white-space: pre-line; overflow-wrap: break-word; max-width: 48em }
figure { margin: 0; overflow: auto; border: 1px solid #d8dce3; border-radius: 6px }
svg { display: block; margin: auto }
)";

/// Cells are printable text, which is escaped here and nowhere else.
using Row = std::vector<std::string>;

std::string rowOf(const Row& cells, std::string_view tag)
{
    std::string html = "<tr>";
    for (const std::string& cell : cells) {
        html += fmt::format("<{0}>{1}</{0}>", tag, escapeMarkup(cell));
    }
    return html + "</tr>\n";
}

std::string tableOf(const Row& header, const std::vector<Row>& rows)
{
    std::string html = "<table>\n" + (header.empty() ? "" : rowOf(header, "th"));
    for (const Row& row : rows) {
        html += rowOf(row, "td");
    }
    return html + "</table>\n";
}

std::string reportParagraph(std::string_view text)
{
    return "<p>" + escapeMarkup(text) + "</p>\n";
}

std::string portLines(const Model& model, int subgraph, const std::vector<int>& tensors)
{
    std::string lines;
    for (const int tensor : tensors) {
        if (tensor >= 0) {
            const TensorInfo& info = model.at(TensorId{subgraph, tensor});
            lines += fmt::format("t{} {}: {} {}\n", tensor, printable(shownNameOf(model, {subgraph, tensor})),
                                 info.type, layout::shapeLabel(info));
        }
    }
    return lines;
}

std::string executionText(const Snapshot* snapshot)
{
    if (snapshot == nullptr || (snapshot->execution.step == 0 && snapshot->stop.message.empty())) {
        return "Not run";
    }
    if (!snapshot->stop.message.empty()) {
        return printableLines(snapshot->stop.message);
    }
    const std::optional<NodeId> next = snapshot->nextNode();
    return next ? "Paused before " + describe(*next, snapshot->model->codeOf(*next)) : "Finished";
}

std::string summarySection(const Picture& picture)
{
    const Model& model = *picture.scene->model;
    const Subgraph& subgraph = picture.scene->subgraph();
    int64_t bufferBytes = 0;
    for (const Buffer& buffer : model.buffers) {
        bufferBytes += std::ssize(buffer.data);
    }
    std::vector<Row> rows = {
        {"Size",
         fmt::format("{}, of which {} in buffers", formatBytes(std::ssize(model.bytes)), formatBytes(bufferBytes))},
        {"Description", printable(model.description)},
        {"Subgraphs", formatCount(std::ssize(model.subgraphs))},
        {"Shown", fmt::format("subgraph {} {}: {}, {}", picture.scene->options.subgraph, printable(subgraph.name),
                              countOf(std::ssize(subgraph.operators), "operator"),
                              countOf(std::ssize(subgraph.tensors), "tensor"))},
        {"Inputs", portLines(model, picture.scene->options.subgraph, subgraph.inputs)},
        {"Outputs", portLines(model, picture.scene->options.subgraph, subgraph.outputs)},
        {"Execution", executionText(picture.decoration.snapshot.get())}};
    for (const std::string& warning : model.warnings) {
        rows.push_back({"Warning", printableLines(warning)});
    }
    std::erase_if(rows, [](const Row& row) { return row[1].empty(); });
    return tableOf({}, rows);
}

std::string findings(const Picture& picture, const LoadedScenario* run, const CancelFlag& cancel)
{
    const ModelPtr& model = picture.scene->model;
    std::vector<Findings> lists = {checkFile(*model, *picture.decoration.support), checkWeights(*model, cancel)};
    if (run != nullptr) {
        lists.push_back(checkValues(*run, cancel));
    }
    const Findings ranked = rankFindings(*model, lists);
    std::vector<Row> rows;
    for (const Finding& finding : ranked) {
        std::string place = finding.node ? describe(*finding.nodeId(), model->codeOf(*finding.nodeId())) : "";
        place += finding.alsoAt.empty() ? "" : "\nalso " + nodeList(finding.alsoAt);
        rows.push_back({toString(finding.severity), finding.title, place, finding.message + "\n" + finding.advice});
    }
    const char* scope = run == nullptr                     ? "the file, without a run"
                        : run->scenario().hasRandomInput() ? "the file and a whole run on random inputs"
                                                           : "the file and a whole run";
    return reportParagraph(fmt::format("Checked {}: {}. {}", scope, summaryOf(ranked), blindSpotsOf(Target::LiteRt))) +
           (rows.empty() ? "" : tableOf({"Severity", "Finding", "Where", "What is wrong, and what to try"}, rows));
}

std::string registrationsSection(const Picture& picture)
{
    const RegistrationReport report = registrationReport(*picture.scene->model, *picture.decoration.support);
    const auto joined = [](const Explanation& explanation) {
        std::string text;
        for (const auto& [label, words] : explanation) {
            text += fmt::format("{}: {}\n", label, words);
        }
        return text;
    };
    std::vector<Row> rows;
    rows.reserve(report.groups.size() + report.blockingCodes.size());
    for (const OperatorGroup& group : report.groups) {
        rows.push_back({group.code.name(), std::to_string(group.code.version), formatCount(std::ssize(group.nodes)),
                        toString(group.support.stock), toString(group.support.runner),
                        group.hasProblem() ? "At " + nodeList(group.nodes) + "\n" + joined(explain(group)) : ""});
    }
    for (const BlockingCode& unused : report.blockingCodes) {
        rows.push_back(
            {unused.code.name(), std::to_string(unused.code.version), "0", "", "", joined(explain(unused.refusal))});
    }
    return reportParagraph(toString(report.counts)) +
           tableOf({"Operator", "Version", "Nodes", "Registration", "Runner", "Problem"}, rows);
}

} // namespace

void writeHtmlReport(const Picture& picture, const LoadedScenario* run, AtomicFile& file, const CancelFlag& cancel)
{
    const Model& model = *picture.scene->model;
    const std::string name = model.path.filename().string();
    const std::string title = escapeMarkup(printable(model.member.empty() ? name : name + " › " + model.member));
    file.write(fmt::format(R"(<!DOCTYPE html>
<html lang="en">
<head>
<meta charset="utf-8"/>
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'"/>
<meta name="viewport" content="width=device-width"/>
<title>{0}</title>
<style>{1}</style>
</head>
<body>
<h1>{0}</h1>
<nav><a href="#summary">Summary</a><a href="#findings">Findings</a>
<a href="#registrations">Registrations</a><a href="#graph">Graph</a></nav>
)",
                           title, kStyle));
    file.write("<h2 id=\"summary\">Summary</h2>\n" + summarySection(picture));
    file.write("<h2 id=\"findings\">Findings</h2>\n" + findings(picture, run, cancel));
    file.write("<h2 id=\"registrations\">Registrations</h2>\n" + registrationsSection(picture));
    file.write("<h2 id=\"graph\">Graph</h2>\n<figure>\n");
    writeSvg(picture, file);
    file.write("</figure>\n</body>\n</html>\n");
}

} // namespace tensorstep::ui
