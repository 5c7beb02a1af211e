#include "ui/panels/file/file_panel.h"

#include "core/runtime/elements.h"
#include "ui/framework/byte_display/usage_bar.h"
#include "ui/framework/panel/details_view.h"
#include "ui/framework/theme/theme.h"
#include "ui/framework/widgets/controls.h"
#include "ui/framework/widgets/text.h"
#include "ui/panels/file/structure_tree.h"

#include <QAction>
#include <QBoxLayout>
#include <QLabel>
#include <QMenu>
#include <QScopedValueRollback>
#include <QSplitter>
#include <QToolBar>
#include <QTreeView>

namespace tensorstep::ui {
namespace {

constexpr std::array kReadTypes{DataType::Int8,       DataType::UInt8,    DataType::Int16,    DataType::Int32,
                                DataType::Float32,    DataType::Float16,  DataType::BFloat16, DataType::UInt16,
                                DataType::UInt32,     DataType::Int64,    DataType::UInt64,   DataType::Float64,
                                DataType::Int4,       DataType::UInt4,    DataType::Int2,     DataType::Float8E4M3,
                                DataType::Float8E5M2, DataType::Complex64};

/// The start of `bytes` as each type that there are enough of them for.
QString readingsHtml(ByteSpan bytes)
{
    QString rows;
    for (const DataType type : kReadTypes) {
        const int64_t count = std::max(8 / bitsOf(type), 1);
        if (byteSizeOf(type, count) > std::ssize(bytes)) {
            continue;
        }
        const Tensor read = Tensor::copyOf(type, {count}, bytes.first(byteSizeOf(type, count)));
        QStringList numbers;
        for (int64_t i = 0; i < count; ++i) {
            numbers << toText(elementText(read, i));
        }
        rows += html::row(toText(toString(type)), html::escape(numbers.join(", ")));
    }
    return html::table(rows);
}

} // namespace

FilePanel::FilePanel(Session& session)
    : Panel(session, "file", tr("File")),
      structure_(new StructureTree(this)),
      tree_(new QTreeView),
      view_(new HexView),
      readings_(new DetailsView(session.selection())),
      owner_(makePlainLabel())
{
    makeWidgets();
    view_->tintAt = [this](int64_t offset) { return tintAt(offset); };
    view_->hovered = [this](std::optional<int64_t> offset) { describe(offset); };
    view_->chosen = [this](int64_t offset) { showOwnerInTree(offset); };
    connect(tree_->selectionModel(), &QItemSelectionModel::selectionChanged, this,
            [this] { chooseInTree(tree_->selectionModel()->selectedIndexes().value(0)); });
    connect(&mapping_, &Job::failed, &session, &Session::reportError);
    refreshOn(session.selection(), &Selection::changed);
}

void FilePanel::makeWidgets()
{
    nameControl(tree_, "fileStructure", tr("Structure of the file"));
    nameControl(view_, "fileBytes", tr("Bytes of the file"));
    nameControl(readings_, "fileReadings", tr("The bytes at the cursor as each type"));
    nameControl(owner_, "fileOwner", tr("Owner of the byte"));
    styleAsTable(tree_);
    tree_->setRootIsDecorated(true);
    tree_->setHeaderHidden(true);
    tree_->setIndentation(12);
    tree_->setIconSize({8, 8});
    tree_->setModel(structure_);
    readings_->setLineWrapMode(QTextEdit::NoWrap);
    owner_->setIndent(4);
    owner_->setMinimumWidth(1);
    owner_->setSizePolicy(QSizePolicy::Expanding, QSizePolicy::Preferred);

    QToolBar* controls = makeControlBar(this);
    controls->addWidget(owner_);
    hexControls_.emplace(session(), *view_, *controls, "file", tr("File Bytes"));
    auto* splitter = new QSplitter;
    splitter->addWidget(tree_);
    splitter->addWidget(view_);
    splitter->addWidget(readings_);
    splitter->setSizes({2100, 3200, 2300});
    body().addWidget(controls);
    body().addWidget(splitter, 1);
}

void FilePanel::addActions(const Menus& menus)
{
    menus.edit->addAction(hexControls_->copy);
    menus.bytes->addAction(hexControls_->decimal);
}

void FilePanel::refresh()
{
    const ModelPtr& model = session().model();
    if (view_->bytes().empty()) {
        view_->setBytes(model->bytes, model, 0);
        mapping_.start([model](const CancelFlag& cancel) { return std::make_shared<const ByteMap>(model, cancel); },
                       [this](std::shared_ptr<const ByteMap> map) {
                           map_ = std::move(map);
                           structure_->setMap(map_);
                           view_->viewport()->update();
                           showOwnerInTree(cursor_.value_or(0));
                       });
    }
    if (std::exchange(followed_, session().selection().place()) != session().selection().place()) {
        showSelectedConstant();
    }
    describe({});
}

void FilePanel::forgetModel()
{
    mapping_.cancel();
    map_ = nullptr;
    cursor_.reset();
    followed_.reset();
    structure_->setMap(nullptr);
    view_->setBytes({}, nullptr, 0);
}

HexView::Tint FilePanel::tintAt(int64_t offset) const
{
    if (!map_) {
        return {std::ssize(view_->bytes())};
    }
    const ByteMap::Range range = map_->rangeAt(offset);
    return {range.end, range.part < 0 ? QColor() : mix(theme().surface, colourOf(range.category), 0.17)};
}

void FilePanel::showSelectedConstant()
{
    const Selection& selection = session().selection();
    const TensorInfo* info = selection.tensor() ? &session().model()->at(*selection.tensor()) : nullptr;
    if (info == nullptr || info->fileOffset < 0) {
        return;
    }
    ByteRange range{0, std::ssize(info->data)};
    const int64_t bits = bitsOf(info->type);
    if (const auto element = selection.element();
        element && *element < info->shape.count() && bits > 0 && !info->sparsity) {
        range = {*element * bits / 8, ((*element + 1) * bits + 7) / 8};
    }
    view_->select({info->fileOffset + range.begin, info->fileOffset + range.end});
    showOwnerInTree(info->fileOffset + range.begin);
}

void FilePanel::showOwnerInTree(int64_t offset)
{
    const QScopedValueRollback following(following_, true);
    const QModelIndex index = structure_->indexAt(offset);
    tree_->setCurrentIndex(index);
    tree_->scrollTo(index);
    cursor_ = offset;
    describe({});
}

void FilePanel::chooseInTree(const QModelIndex& index)
{
    if (following_ || !index.isValid()) {
        return;
    }
    const ByteRange range = structure_->rangeOf(index);
    view_->select(range);
    cursor_ = range.size() > 0 ? std::optional(range.begin) : std::nullopt;
    describe({});
}

void FilePanel::describe(std::optional<int64_t> hovered)
{
    const std::optional<int64_t> offset = hovered ? hovered : cursor_;
    if (!offset) {
        owner_->clear();
        readings_->showHtml(html::muted(tr("Point at a byte.")));
        return;
    }
    const QString owner = map_ ? QString::fromStdString(map_->ownerAt(*offset)) : tr("reading the structure…");
    owner_->setText(view_->offsetText(*offset) + " · " + owner);
    readings_->showHtml(readingsHtml(view_->bytes().subspan(*offset)));
}

QJsonObject FilePanel::saveState() const
{
    return {{"decimal", hexControls_->decimal->isChecked()}};
}

void FilePanel::restoreState(const QJsonObject& state)
{
    hexControls_->decimal->setChecked(state["decimal"].toBool());
}

} // namespace tensorstep::ui
