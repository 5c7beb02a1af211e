#include "ui/panels/graph/export_actions.h"

#include "ui/framework/session/session.h"
#include "ui/framework/theme/icons.h"
#include "ui/framework/widgets/controls.h"
#include "ui/framework/widgets/text.h"
#include "ui/graph/export/export.h"
#include "ui/graph/export/writers.h"
#include "ui/graph/graph_view.h"
#include "ui/panels/graph/picture_dialog.h"

#include <QClipboard>
#include <QFileInfo>
#include <QGuiApplication>
#include <QMenu>

namespace tensorstep::ui {
namespace {

/// The marked area; or else the highlighted lineage; or else the selected box and its neighbours.
std::vector<bool> selectedBoxes(const GraphCanvas& canvas)
{
    const layout::Scene& scene = *canvas.scene();
    const Decoration& decoration = canvas.decoration();
    std::vector<bool> boxes(scene.rects.size());
    if (canvas.markedArea()) {
        for (const auto& [bounds, box] : scene.boxIndex.find(*canvas.markedArea())) {
            boxes[box] = true;
        }
    } else if (!decoration.lineage.empty()) {
        for (int box = 0; box < std::ssize(boxes); ++box) {
            boxes[box] = !decoration.fades(box);
        }
    } else if (const int selected = decoration.selectedBox; selected >= 0) {
        boxes[selected] = true;
        for (const auto& [from, to] : scene.graph.wires.arcs) {
            if (from == selected || to == selected) {
                boxes[from] = true;
                boxes[to] = true;
            }
        }
    }
    return boxes;
}

/// With the format of `suffix` first.
QString fileFilters(const QString& suffix)
{
    QStringList filters;
    for (const ExportFormatInfo& info : exportFormats()) {
        filters.insert(suffix == info.suffix ? 0 : filters.size(),
                       QString("%1 (*.%2)").arg(QObject::tr(info.title), info.suffix));
    }
    return filters.join(";;");
}

} // namespace

ExportActions::ExportActions(Session& session, GraphView& view)
    : QObject(&view), session_(&session), view_(&view), waiting_(new WaitingDialog(job_, view))
{
    connect(&job_, &Job::failed, this, [this](const QString& message) { session_->reportError(message); });
}

void ExportActions::addTo(QMenu& exports, QMenu& edit)
{
    const auto add = [this](QMenu& menu, const ActionSpec& spec, const std::function<void()>& work) {
        QAction* action = makeAction(this, spec, [this, work] { session_->attempt(work); });
        action->setEnabled(false);
        const GraphCanvas* canvas = &view_->canvas();
        connect(canvas, &GraphCanvas::sceneChanged, action,
                [action, canvas] { action->setEnabled(canvas->scene() != nullptr); });
        menu.addAction(action);
        return action;
    };
    add(exports,
        {"exportPicture", tr("&Picture for a Slide or Paper…"),
         tr("Fit the graph to a slide or a page, with a preview"), icon("save"), tr("Ctrl+E")},
        [this] { showPictureDialog(); });
    add(exports, {"exportGraph", tr("&Graph…"), tr("Save the whole graph as SVG, PNG, PDF, DOT or JSON")},
        [this] { save(capture(Scope::Whole), "svg"); });
    add(exports, {"exportView", tr("Graph in &View…"), tr("Save the part of the graph that is on screen")},
        [this] { save(capture(Scope::View), "svg"); });
    add(exports,
        {"exportSelection", tr("&Selected Nodes…"),
         tr("Save the area marked with Shift+drag, or the selected node with its neighbours")},
        [this] { save(capture(Scope::Selection), "svg"); });
    add(exports,
        {"exportReport", tr("HTML &Report…"), tr("Save one page with the graph, summary, registrations and findings")},
        [this] { save(capture(Scope::Whole), "html"); });
    copy_ = add(edit,
                {"copyGraphImage", tr("Copy Graph as &Image"), tr("Copy the marked area, or else the view"),
                 icon("copy"), tr("Ctrl+Shift+C")},
                [this] { copy(capture(view_->canvas().markedArea() ? Scope::Selection : Scope::View)); });
}

Picture ExportActions::capture(Scope scope) const
{
    const GraphCanvas& canvas = view_->canvas();
    Decoration decoration = canvas.decoration();
    Picture picture;
    if (scope == Scope::View) {
        picture = {canvas.scene(), std::move(decoration),
                   canvas.visibleArea().intersected(canvas.scene()->bounds.grown(200))};
    } else if (scope == Scope::Selection) {
        picture = Picture::ofBoxes(canvas.scene(), std::move(decoration), selectedBoxes(canvas));
    } else {
        decoration.selectedBox = decoration.selectedTensor = decoration.selectedFrame = -1;
        picture = Picture::whole(canvas.scene(), std::move(decoration));
    }
    picture.style.theme = &theme();
    picture.style.hasLegend = view_->settings().legend;
    return picture;
}

void ExportActions::showPictureDialog()
{
    auto* dialog = new PictureDialog(*view_);
    connect(dialog, &PictureDialog::saveRequested, this, [this, dialog](const Picture& picture) {
        if (save(picture, "png")) {
            dialog->accept();
        }
    });
    connect(dialog, &PictureDialog::copyRequested, this, [this, dialog](const Picture& picture) {
        dialog->accept();
        copy(picture);
    });
    dialog->open();
}

bool ExportActions::save(Picture picture, const QString& suffix)
{
    const QString stem = QFileInfo(picture.scene->model->path).completeBaseName();
    const QString path = askSavePath(view_, tr("Export the Graph"), stem + "." + suffix, fileFilters(suffix));
    if (path.isEmpty()) {
        return false;
    }
    waiting_->show(tr("Exporting the graph…"));
    job_.start(
        [picture = std::move(picture), path, snapshot = session_->snapshot()](const CancelFlag& cancel) {
            return exportPicture(picture, path, snapshot->inputs ? &*snapshot->loaded : nullptr, cancel);
        },
        [this, path](const std::string& notice) {
            waiting_->hide();
            session_->reportNotice(tr("Saved %1. %2").arg(path, toMessage(notice)).trimmed());
        });
    return true;
}

void ExportActions::copy(Picture picture)
{
    waiting_->show(tr("Drawing the graph…"));
    job_.start([picture = std::move(picture)](const CancelFlag&) { return rasterize(picture); },
               [this](const Raster& raster) {
                   waiting_->hide();
                   QGuiApplication::clipboard()->setImage(raster.image);
                   if (!raster.notice.empty()) {
                       session_->reportNotice(toMessage(raster.notice));
                   }
               });
}

} // namespace tensorstep::ui
