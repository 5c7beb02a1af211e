#include "ui/panels/registrations/registrations_panel.h"

#include "core/analysis/targets/micro_resolver.h"
#include "ui/framework/panel/details_view.h"
#include "ui/framework/panel/target_choice.h"
#include "ui/framework/session/session.h"
#include "ui/framework/theme/icons.h"
#include "ui/framework/widgets/controls.h"
#include "ui/framework/widgets/node_state.h"
#include "ui/framework/widgets/text.h"
#include "ui/panels/registrations/plugin_menu.h"

#include <QApplication>
#include <QBoxLayout>
#include <QClipboard>
#include <QHeaderView>
#include <QLabel>
#include <QMenu>
#include <QScopedValueRollback>
#include <QSplitter>
#include <QToolBar>
#include <QTreeView>

#include <utility>

namespace tensorstep::ui {

RegistrationsPanel::RegistrationsPanel(Session& session, TargetChoice& target)
    : Panel(session, "registrations", tr("Registrations")),
      target_(&target),
      counts_(makePlainLabel()),
      table_(new QTreeView),
      details_(new DetailsView(session.selection())),
      list_(new RegistrationList(this)),
      supplier_(session)
{
    setUpTable();
    nameControl(details_, "registrationDetails", tr("Registration details"));
    auto* splitter = new QSplitter;
    splitter->addWidget(table_);
    splitter->addWidget(details_);
    splitter->setSizes({4200, 5800});
    body().addWidget(makeControls());
    body().addWidget(splitter, 1);

    const auto reportAgain = [this] {
        reportIsStale_ = true;
        invalidate();
    };
    connect(&session, &Session::engineChanged, this, reportAgain);
    connect(target_, &TargetChoice::changed, this, reportAgain);
    connect(details_, &DetailsView::commandActivated, this, &RegistrationsPanel::runCommand);
    connect(&job_, &Job::failed, this, &RegistrationsPanel::showHint);
    refreshOn(session, &Session::snapshotChanged);
    refreshOn(session.selection(), &Selection::changed);
}

QWidget* RegistrationsPanel::makeControls()
{
    counts_->setObjectName("registrationCounts");
    counts_->setContentsMargins(8, 0, 4, 0);
    QToolBar* bar = makeControlBar(this);
    target_->addControls(*bar, "registrationTarget");
    copyResolver_ =
        makeAction(this,
                   {"copyResolver", tr("Copy TFLite Micro Resolver"),
                    tr("Copy the code that registers this model's operators with TFLite Micro"), icon("copy")},
                   [this] { copyResolver(); });
    bar->addAction(copyResolver_);
    bar->addWidget(counts_);
    return bar;
}

void RegistrationsPanel::setUpTable()
{
    nameControl(table_, "registrationTable", tr("Operators and partitions"));
    table_->setModel(list_);
    styleAsTable(table_);
    QHeaderView* header = table_->header();
    header->setStretchLastSection(false);
    header->setSectionResizeMode(QHeaderView::ResizeToContents);
    header->setSectionResizeMode(0, QHeaderView::Stretch);
    connect(table_->selectionModel(), &QItemSelectionModel::currentRowChanged, this, [this] {
        if (!following_) {
            selectFirstNode();
        }
        showDetails();
    });
}

void RegistrationsPanel::addActions(const Menus& menus)
{
    addPluginActions(this, session(), *menus.engine);
    menus.edit->addAction(copyResolver_);
}

void RegistrationsPanel::restoreState(const QJsonObject& state)
{
    // The Findings panel saves the target. In older workspaces each panel had its own.
    const int index = state["target"].toInt();
    if (target_->target() == Target::LiteRt && index > 0 && index < std::ssize(kRuntimes)) {
        target_->setTarget(kRuntimes.at(index));
    }
}

void RegistrationsPanel::forgetModel()
{
    job_.cancel();
    list_->setReport({});
    details_->showHtml({});
    counts_->clear();
    reportIsStale_ = true;
}

void RegistrationsPanel::refresh()
{
    if (std::exchange(reportIsStale_, false)) {
        startReport();
    }
    followNode();
    showDetails();
}

void RegistrationsPanel::startReport()
{
    const Target target = target_->target();
    job_.start([model = session().model(), support = session().supportTable(),
                target](const CancelFlag&) { return registrationReport(*model, *support, target); },
               [this](RegistrationReport report) { showReport(std::move(report)); });
}

void RegistrationsPanel::showReport(RegistrationReport report)
{
    const RegistrationCounts counts = report.counts;
    QStringList parts = unusualNodeCounts(counts.flex, counts.null);
    if (counts.refused > 0) {
        parts << tr("%1 refused by the target").arg(counts.refused);
    }
    if (report.refusesModel()) {
        parts << tr("the whole model is refused");
    }
    counts_->setText(parts.isEmpty() ? tr("Every node runs here, and the target refuses none") : parts.join(" · "));
    const bool hasProblems = report.targetRefuses() || counts.null > 0 || counts.differing > 0;
    list_->setReport(std::move(report));
    const QScopedValueRollback guard(following_, true);
    table_->setCurrentIndex(list_->index(hasProblems ? 1 : 0, 0));
    followed_.reset();
    followNode();
}

void RegistrationsPanel::followNode()
{
    const Stop& stop = session().snapshot()->stop;
    std::optional<NodeId> node = session().selection().node();
    if (!node && stop.reason == StopReason::NullRegistration) {
        node = stop.node;
    }
    if (!table_->currentIndex().isValid() || std::exchange(followed_, node) == node || !node) {
        return;
    }
    if (!std::ranges::binary_search(list_->nodesOf(list_->rowAt(table_->currentIndex().row())), *node) ||
        session().support(*node).isNull()) {
        const QScopedValueRollback guard(following_, true);
        table_->setCurrentIndex(list_->index(list_->rowOf(*node), 0));
    }
}

void RegistrationsPanel::selectFirstNode()
{
    if (!table_->currentIndex().isValid()) {
        return;
    }
    const std::vector<NodeId> nodes = list_->nodesOf(list_->rowAt(table_->currentIndex().row()));
    if (!nodes.empty()) {
        followed_ = nodes[0];
        session().selection().selectNode(nodes[0]);
    }
}

std::optional<SupplyTarget> RegistrationsPanel::supplyTarget() const
{
    const RegistrationList::Row row = list_->rowAt(table_->currentIndex().row());
    if (row.kind != RegistrationList::Kind::Group) {
        return std::nullopt;
    }
    const OperatorGroup& group = list_->report().groups[row.index];
    const bool followsGroup = followed_ && std::ranges::binary_search(group.nodes, *followed_);
    const NodeId node = followsGroup ? *followed_ : group.nodes[0];
    // A kernel can also turn out to be missing, or fail, only when it is reached.
    const Stop& stop = session().snapshot()->stop;
    const bool stuck =
        stop.node == node && (stop.reason == StopReason::NullRegistration || stop.reason == StopReason::Error);
    if (group.workaround.empty() && !stuck) {
        return std::nullopt;
    }
    return SupplyTarget{node, supplier_.isSupplied(node)};
}

void RegistrationsPanel::showDetails()
{
    if (const int row = table_->currentIndex().row(); row >= 0) {
        details_->showHtml(registrationDetails(*session().model(), *list_, list_->rowAt(row), supplyTarget()),
                           std::exchange(shownRow_, row) == row);
    }
}

void RegistrationsPanel::runCommand(const QString& command)
{
    const std::optional<SupplyTarget> target = table_->currentIndex().isValid() ? supplyTarget() : std::nullopt;
    if (command == kLoadPluginCommand) {
        askForPlugin(this, session());
    } else if (target && command == kSupplyZerosCommand) {
        supplier_.supplyZeros(target->node);
    } else if (target && command == kSupplyInputsCommand) {
        supplier_.supplyInputs(target->node);
    } else if (target && command == kSupplyFilesCommand) {
        supplier_.supplyFiles(target->node, this);
    }
}

void RegistrationsPanel::copyResolver()
{
    if (session().model()) {
        QApplication::clipboard()->setText(QString::fromStdString(microResolverCode(*session().model())));
        session().reportNotice(tr("Copied the MicroMutableOpResolver code."));
    }
}

} // namespace tensorstep::ui
