#include "ui/shell/main_window.h"

#include "ui/framework/widgets/controls.h"
#include "ui/framework/widgets/paths.h"
#include "ui/framework/widgets/text.h"
#include "ui/graph/overlays/overlay_catalog.h"
#include "ui/panels/outputs/outputs_panel.h"
#include "ui/shell/banner.h"
#include "ui/shell/chart_menus.h"
#include "ui/shell/debug_actions.h"
#include "ui/shell/dock_cues.h"
#include "ui/shell/docks.h"
#include "ui/shell/file_actions.h"
#include "ui/shell/menu_keys.h"
#include "ui/shell/status_line.h"
#include "ui/shell/view_actions.h"
#include "ui/shell/welcome_page.h"

#include <QDragEnterEvent>
#include <QMenuBar>
#include <QMimeData>
#include <QScreen>
#include <QSettings>
#include <QStackedWidget>
#include <QToolBar>
#include <QVBoxLayout>

namespace tensorstep::ui {
namespace {

constexpr auto kGeometryKey = "window/geometry";

QStringList localFiles(const QMimeData& dropped)
{
    QStringList paths;
    for (const QUrl& url : dropped.urls()) {
        if (url.isLocalFile()) {
            paths << url.toLocalFile();
        }
    }
    return paths;
}

/// The frame's size is not known until the window shows, so there is an allowance for it.
QSize firstWindowSize(QSize screen)
{
    constexpr QSize kFrame(16, 56);
    return (screen * 0.8).expandedTo({1366, 768}).boundedTo(screen - kFrame);
}

} // namespace

MainWindow::MainWindow()
    : session_(std::make_unique<Session>()),
      overlays_(new OverlayCatalog(this)),
      banner_(new Banner("messageBanner")),
      offerBanner_(new Banner("offerBanner")),
      stopBanner_(new Banner("stopBanner"))
{
    setAcceptDrops(true);
    if (!restoreGeometry(QSettings().value(kGeometryKey).toByteArray())) {
        resize(firstWindowSize(screen()->availableSize()));
    }
    Menus menus = makeMenus();
    const std::vector<PlacedPanel> placed = makePanels(*session_, *overlays_);
    std::ranges::transform(placed, std::back_inserter(panels_), &PlacedPanel::panel);
    files_ = new FileActions(*this, menus, *offerBanner_);
    makeCentre(panels_.front());
    docks_ = new Docks(*this, placed, *centre_);
    followCues(*session_, *docks_, dynamic_cast<OutputsPanel&>(*panel("outputs")));
    menus.shared = addDebugActions(*this, menus);
    addViewActions(*this, menus, *docks_);
    for (Panel* each : panels_) {
        each->addActions(menus);
    }
    menus.view->addMenu(menus.bytes);
    addChartMenus(*this, menus);
    for (QMenu* menu : menusUnder(*menuBar())) {
        menu->setToolTipsVisible(true);
        separateKeys(*menu);
    }

    connect(session_.get(), &Session::modelChanged, this, &MainWindow::showModel);
    connect(session_.get(), &Session::snapshotChanged, this, &MainWindow::showStop);
    connect(session_.get(), &Session::panelRequested, docks_, &Docks::bringToFront);
    connect(session_.get(), &Session::failed, this,
            [this](const QString& message) { banner_->showMessage(Banner::Tone::Error, message); });
    connect(session_.get(), &Session::noticed, this,
            [this](const QString& message) { banner_->showMessage(Banner::Tone::Note, capitalized(message)); });
    connect(session_.get(), &Session::modelAboutToChange, banner_, &QWidget::hide);
    connect(session_.get(), &Session::busyChanged, this, [this] {
        if (session_->isRunning()) {
            banner_->dismissNote();
        }
    });
    showModel();
}

MainWindow::~MainWindow()
{
    // The session is a member, and would go before the children that refer to it.
    session_->disconnect();
    session_->selection().disconnect();
    hide();
    delete files_;
    delete docks_;
    qDeleteAll(panels_);
}

Menus MainWindow::makeMenus()
{
    setStatusBar(new StatusLine(*session_));
    Menus menus{.file = menuBar()->addMenu(tr("&File")),
                .exports = new QMenu(tr("&Export"), this),
                .edit = menuBar()->addMenu(tr("&Edit")),
                .view = menuBar()->addMenu(tr("&View")),
                .bytes = new QMenu(tr("B&ytes"), this),
                .debug = menuBar()->addMenu(tr("&Debug")),
                .engine = menuBar()->addMenu(tr("E&ngine")),
                .analyze = menuBar()->addMenu(tr("&Analyze")),
                .help = menuBar()->addMenu(tr("&Help")),
                .toolBar = addToolBar(tr("Toolbar")),
                .statusBar = statusBar()};
    menus.toolBar->setObjectName("toolBar");
    menus.toolBar->setMovable(false);
    menus.toolBar->setIconSize({18, 18});
    menus.toolBar->setToolButtonStyle(Qt::ToolButtonTextBesideIcon);
    return menus;
}

void MainWindow::makeCentre(Panel* graph)
{
    centre_ = new QStackedWidget;
    centre_->addWidget(new WelcomePage(*files_));
    centre_->addWidget(graph);
    auto* column = new QWidget;
    auto* layout = new QVBoxLayout(column);
    layout->setContentsMargins({});
    layout->setSpacing(0);
    layout->addWidget(banner_);
    layout->addWidget(offerBanner_);
    layout->addWidget(centre_, 1);
    // Below the graph, so that its coming and going does not move the nodes.
    layout->addWidget(stopBanner_);
    setCentralWidget(column);
}

Panel* MainWindow::panel(const QString& id) const
{
    const auto found = std::ranges::find(panels_, id, &QObject::objectName);
    return found != panels_.end() ? *found : nullptr;
}

void MainWindow::openFile(const QString& path, const OpenOptions& options)
{
    files_->open(path, options);
}

void MainWindow::recoverFromCrash()
{
    files_->recoverFromCrash();
}

bool MainWindow::isSettled() const
{
    return !session_->isBusy() && !Job::anyRunning() && std::ranges::none_of(panels_, &Panel::isAwaitingRefresh);
}

void MainWindow::showModel()
{
    const ModelPtr& model = session_->model();
    docks_->showFor(model ? fromPath(model->path) : QString());
    if (!docks_->isMaximized()) {
        centre_->setCurrentIndex(model ? 1 : 0);
    }
    stopBanner_->hide();
    if (!model) {
        setWindowTitle("TensorStep");
        return;
    }
    const QString file = toText(model->path.filename().string());
    setWindowTitle(file + (model->member.empty() ? "" : " › " + toText(model->member)) + " — TensorStep");
    if (!model->warnings.empty() && banner_->message().isEmpty()) {
        const auto more = static_cast<int>(model->warnings.size()) - 1;
        banner_->showMessage(Banner::Tone::Warning,
                             toSentence(model->warnings[0]) + (more > 0 ? tr(" And %1 more.").arg(more) : ""));
    }
    centre_->currentWidget()->setFocus();
}

void MainWindow::showStop()
{
    const Stop& stop = session_->snapshot()->stop;
    if (stop.reason == StopReason::Error) {
        stopBanner_->showMessage(Banner::Tone::Error, toSentence(stop.message));
    } else if (stop.reason == StopReason::StepLimit) {
        stopBanner_->showMessage(Banner::Tone::Warning,
                                 toSentence(stop.message) + tr(" Engine > Settings allows more steps."));
    } else if (stop.reason == StopReason::NullRegistration) {
        stopBanner_->showMessage(Banner::Tone::Warning, toSentence(stop.message), tr("What to do"),
                                 [this] { session_->showPanel("registrations"); });
    } else if (stop.tensor) {
        stopBanner_->showMessage(Banner::Tone::Note, toSentence(stop.message));
    } else {
        stopBanner_->hide();
    }
}

void MainWindow::closeEvent(QCloseEvent* event)
{
    session_->pause();
    files_->prepareToClose();
    docks_->rememberLayout();
    QSettings().setValue(kGeometryKey, saveGeometry());
    QMainWindow::closeEvent(event);
}

void MainWindow::dragEnterEvent(QDragEnterEvent* event)
{
    if (!localFiles(*event->mimeData()).isEmpty()) {
        event->acceptProposedAction();
    }
}

void MainWindow::dropEvent(QDropEvent* event)
{
    event->acceptProposedAction();
    files_->takeDropped(localFiles(*event->mimeData()));
}

} // namespace tensorstep::ui
