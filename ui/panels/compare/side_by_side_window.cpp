#include "ui/panels/compare/side_by_side_window.h"

#include "ui/framework/widgets/controls.h"
#include "ui/framework/widgets/numerics_text.h"
#include "ui/framework/widgets/text.h"
#include "ui/graph/graph_view.h"
#include "ui/panels/compare/snr_pictures.h"
#include "ui/panels/compare/value_pair_view.h"

#include <QAction>
#include <QBoxLayout>
#include <QComboBox>
#include <QLabel>
#include <QScopedValueRollback>
#include <QSplitter>
#include <QToolBar>
#include <QToolButton>

namespace tensorstep::ui {
namespace {

QWidget* underTitle(QLabel* title, QWidget* view)
{
    QFont bold = title->font();
    bold.setBold(true);
    title->setFont(bold);
    title->setContentsMargins(8, 5, 8, 3);
    title->setSizePolicy(QSizePolicy::Ignored, QSizePolicy::Fixed);
    auto* box = new QWidget;
    auto* column = new QVBoxLayout(box);
    column->setContentsMargins({});
    column->setSpacing(0);
    column->addWidget(title);
    column->addWidget(view, 1);
    return box;
}

QString fileNameOf(const ComparedSide& side)
{
    const QString name = toText(side.path().filename().string());
    return side.isDump() || side.numerics == Numerics::Reference ? name : name + " · " + numericsTitle(side.numerics);
}

/// The node of B that runs next when A stands before `next`; B's node count at the end.
int matchingPosition(const Comparison& comparison, int next)
{
    if (next == 0) {
        return 0;
    }
    for (; comparison.a.model->contains(NodeId{comparison.a.subgraph, next}); ++next) {
        if (const int partner = comparison.matched.at(comparison.a.subgraph).matching.nodes.inB(next); partner >= 0) {
            return partner;
        }
    }
    return static_cast<int>(comparison.b.model->subgraphs[comparison.b.subgraph].operators.size());
}

/// A position without values, which is all that a graph needs to mark nodes as done and next.
SnapshotPtr standingBefore(const ComparedSide& side, int next)
{
    auto snapshot = std::make_shared<Snapshot>(Snapshot{.model = side.model, .entry = side.subgraph});
    snapshot->execution.frames.push_back({.subgraph = side.subgraph, .next = next});
    snapshot->execution.step = next;
    return snapshot;
}

QString positionText(const Snapshot& snapshot)
{
    const std::optional<NodeId> next = snapshot.nextNode();
    return next ? QObject::tr("before %1").arg(nodeTitle(*snapshot.model, *next)) : QObject::tr("at the end");
}

} // namespace

SideBySideWindow::SideBySideWindow(const ComparisonRunner& runner, const QList<QAction*>& stepping, QWidget* parent)
    : QWidget(parent, Qt::Window),
      runner_(&runner),
      titleA_(makePlainLabel()),
      titleB_(makePlainLabel()),
      position_(makePlainLabel()),
      colours_(new QComboBox),
      graphA_(new GraphView(runner.session().selection())),
      graphB_(new GraphView(selectionB_)),
      values_(new ValuePairView(runner))
{
    setObjectName("sideBySideWindow");
    setWindowTitle(tr("Compare Side by Side"));
    resize(parent->window()->size().expandedTo({900, 600}));
    graphA_->setObjectName("graphA");
    graphB_->setObjectName("graphB");
    auto* graphs = new QSplitter;
    graphs->addWidget(underTitle(titleA_, graphA_));
    graphs->addWidget(underTitle(titleB_, graphB_));
    graphs->setSizes({5000, 5000});
    auto* rows = new QSplitter(Qt::Vertical);
    rows->addWidget(graphs);
    rows->addWidget(values_);
    rows->setSizes({5600, 4400});
    auto* column = new QVBoxLayout(this);
    column->setContentsMargins({});
    column->setSpacing(0);
    column->addWidget(makeBar(stepping));
    column->addWidget(rows, 1);

    const Session& session = runner.session();
    connect(runner_, &ComparisonRunner::resultChanged, this, &SideBySideWindow::takeResult);
    connect(&session, &Session::snapshotChanged, this, &SideBySideWindow::showPosition);
    connect(&session.selection(), &Selection::changed, this, &SideBySideWindow::followA);
    connect(&selectionB_, &Selection::changed, this, &SideBySideWindow::followB);
    connect(colours_, &QComboBox::currentIndexChanged, this, &SideBySideWindow::showOverlays);
    for (const GraphView* graph : {graphA_, graphB_}) {
        connect(graph, &GraphView::failed, &session, &Session::reportError);
    }
}

SideBySideWindow::~SideBySideWindow()
{
    // Before the selection that it points to.
    delete graphB_;
}

QToolBar* SideBySideWindow::makeBar(const QList<QAction*>& stepping)
{
    QToolBar* bar = makeControlBar(this);
    bar->setToolButtonStyle(Qt::ToolButtonTextBesideIcon);
    bar->addActions(stepping);
    bar->addSeparator();
    nameControl(colours_, "sideBySideColours", tr("Colours"), tr("What the colours of both graphs show"));
    colours_->addItems({tr("SNR"), tr("SNR of each node alone")});
    bar->addWidget(colours_);
    position_->setObjectName("sideBySidePosition");
    position_->setContentsMargins(12, 0, 0, 0);
    position_->setForegroundRole(QPalette::PlaceholderText);
    bar->addWidget(position_);
    return bar;
}

void SideBySideWindow::showEvent(QShowEvent* event)
{
    QWidget::showEvent(event);
    takeResult();
}

void SideBySideWindow::takeResult()
{
    const ComparisonPtr before = std::exchange(shown_, isVisible() ? runner_->result() : nullptr);
    if (!shown_) {
        graphA_->setModel(nullptr);
        graphB_->setModel(nullptr);
        values_->showRow(-1);
        hide();
        return;
    }
    if (!before) {
        graphA_->setModel(shown_->a.model);
    }
    if (!before || before->b.model != shown_->b.model) {
        const QScopedValueRollback guard(linking_, true);
        selectionB_.reset(shown_->b.model);
        graphB_->setModel(shown_->b.model);
    }
    graphB_->parentWidget()->setVisible(!shown_->b.isDump());
    titleA_->setText(shown_->b.isDump()
                         ? tr("A: %1, against the tensors in %2").arg(fileNameOf(shown_->a), fileNameOf(shown_->b))
                         : tr("A: %1").arg(fileNameOf(shown_->a)));
    titleB_->setText(tr("B: %1").arg(fileNameOf(shown_->b)));
    showOverlays();
    showPosition();
    followA();
}

void SideBySideWindow::showOverlays()
{
    const SnrKind kind = colours_->currentIndex() == 0 ? SnrKind::Total : SnrKind::Own;
    if (shown_) {
        graphA_->setOverlay(snrOverlay(shown_, kind));
        graphB_->setOverlay(snrOverlay(shown_, kind, true));
    }
}

void SideBySideWindow::showPosition()
{
    const Session& session = runner_->session();
    if (!shown_ || !isVisible()) {
        return;
    }
    const SnapshotPtr& snapshot = session.snapshot();
    graphA_->setRun(snapshot, session.supportTable(), session.followsExecution());
    QString text = tr("A is %1").arg(positionText(*snapshot));
    if (!shown_->b.isDump() && snapshot->entry == shown_->a.subgraph) {
        const std::vector<Frame>& frames = snapshot->execution.frames;
        const SnapshotPtr inB =
            standingBefore(shown_->b, matchingPosition(*shown_, frames.empty() ? 0 : frames[0].next));
        graphB_->setRun(inB, nullptr, session.followsExecution());
        text += tr(" · B is %1").arg(positionText(*inB));
    }
    position_->setText(text);
}

void SideBySideWindow::followA()
{
    if (!shown_ || !isVisible()) {
        return;
    }
    values_->showRow(runner_->selectedRow());
    if (linking_ || shown_->b.isDump()) {
        return;
    }
    const QScopedValueRollback guard(linking_, true);
    const Place& place = runner_->session().selection().place();
    const auto matched = shown_->matched.find(place.subgraph);
    const bool compared = matched != shown_->matched.end();
    const int subgraph = compared ? matched->second.inB : shown_->b.subgraph;
    const int node = compared && place.node ? matched->second.matching.nodes.inB(place.node->node) : -1;
    const int tensor = compared && place.tensor ? matched->second.matching.tensors.inB(place.tensor->tensor) : -1;
    if (node >= 0) {
        selectionB_.selectNode({subgraph, node});
    } else if (tensor >= 0) {
        selectionB_.selectTensor({subgraph, tensor});
    } else {
        selectionB_.go({subgraph});
    }
}

void SideBySideWindow::followB()
{
    const Place& place = selectionB_.place();
    if (linking_ || !shown_) {
        return;
    }
    const auto matched =
        std::ranges::find(shown_->matched, place.subgraph, [](const auto& entry) { return entry.second.inB; });
    if (matched == shown_->matched.end()) {
        return;
    }
    const QScopedValueRollback guard(linking_, true);
    Selection& selection = runner_->session().selection();
    const int subgraph = matched->first;
    const Matching& matching = matched->second.matching;
    const int node = place.node ? matching.nodes.inA(place.node->node) : -1;
    const int tensorB = place.tensor ? place.tensor->tensor : -1;
    const auto row = std::ranges::find(shown_->rows, TensorId{place.subgraph, tensorB}, &ComparisonRow::idInB);
    const int tensor = row != shown_->rows.end() ? row->tensor : matching.tensors.inA(tensorB);
    if (node >= 0) {
        selection.selectNode({subgraph, node});
    } else if (tensor >= 0) {
        selection.selectTensor({subgraph, tensor});
    } else {
        selection.go({subgraph});
    }
}

} // namespace tensorstep::ui
