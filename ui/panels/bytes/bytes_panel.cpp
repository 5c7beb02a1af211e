#include "ui/panels/bytes/bytes_panel.h"

#include "core/base/text.h"
#include "core/model/compression.h"
#include "ui/framework/theme/theme.h"
#include "ui/framework/widgets/controls.h"
#include "ui/framework/widgets/text.h"
#include "ui/panels/bytes/stored_bytes.h"

#include <QLabel>
#include <QMenu>
#include <QToolBar>

namespace tensorstep::ui {
namespace {

constexpr int64_t kMostQuotedBytes = 16;

QString originOf(const ShownTensor& tensor)
{
    const StoredBytes stored(tensor);
    const QString size = toText(formatBytes(std::ssize(stored.bytes())));
    if (const std::optional<int64_t> offset = stored.fileOffset()) {
        return QObject::tr("Tensor %1 is stored in buffer %2: %3 at file offset %4")
            .arg(tensor.id.tensor)
            .arg(tensor.info().buffer)
            .arg(size)
            .arg(*offset);
    }
    if (const std::optional<Compression>& compression = tensor.info().compression; compression && tensor.isAsInFile()) {
        return QObject::tr("%1, decoded from %2. Offsets count from the value's start.")
            .arg(size, toText(toString(*compression)));
    }
    return QObject::tr("%1, not in the model's file. Offsets count from the value's start.").arg(size);
}

} // namespace

BytesPanel::BytesPanel(Session& session)
    : TensorPanel(session, "bytes", tr("Bytes")),
      view_(new HexView),
      origin_(makePlainLabel()),
      showInFile_(makeAction(this,
                             {"showInFile", tr("Show in &File"), tr("Show these bytes among the rest of the file")},
                             [&session] { session.showPanel("file"); }))
{
    nameControl(view_, "tensorBytes", tr("Bytes of the tensor"));
    nameControl(origin_, "bytesOrigin", tr("Where the bytes are"),
                tr("Tensors and buffers are numbered separately, and tensors may share a buffer"));
    view_->tintAt = [this](int64_t offset) { return tintAt(offset); };
    view_->chosen = [this](int64_t offset) { chooseByte(offset); };
    view_->hovered = [this](std::optional<int64_t> offset) {
        describeBytes(shown() && offset ? StoredBytes(*shown()).elementAt(*offset) : std::nullopt);
    };
    setContent(view_);
    origin_->setIndent(4);
    controls().addWidget(origin_);
    origin_->setSizePolicy(QSizePolicy::Expanding, QSizePolicy::Preferred);
    origin_->setMinimumWidth(1);
    hexControls_.emplace(session, *view_, controls(), "bytes", tr("Tensor Bytes"));
    controls().addAction(showInFile_);
    view_->addAction(showInFile_);
}

void BytesPanel::addActions(const Menus& menus)
{
    menus.edit->addAction(hexControls_->copy);
    menus.bytes->addActions({showInFile_, hexControls_->decimal});
}

QString BytesPanel::objectionTo(const ShownTensor& tensor) const
{
    return StoredBytes(tensor).bytes().empty() ? tr("It has no bytes of its own. The Values panel shows it.")
                                               : QString();
}

void BytesPanel::showValue()
{
    const StoredBytes stored(*shown());
    view_->setBytes(stored.bytes(), shown(), stored.fileOffset().value_or(0));
    origin_->setText(originOf(*shown()));
    showInFile_->setEnabled(stored.fileOffset().has_value());
    followed_.reset();
}

void BytesPanel::showElement(std::optional<int64_t> element)
{
    if (std::exchange(followed_, element) != element) {
        view_->select(element ? StoredBytes(*shown()).rangeOf(*element) : ByteRange());
    }
    describeBytes(element);
}

void BytesPanel::clearValue()
{
    view_->setBytes({}, nullptr, 0);
}

/// Every other element has a ground, which shows where each begins.
HexView::Tint BytesPanel::tintAt(int64_t offset) const
{
    const QColor stripe = mix(theme().surface, theme().text, 0.06);
    if (shown()->value.type() == DataType::String) {
        const StoredBytes stored(*shown());
        const std::optional<int64_t> element = stored.elementAt(offset);
        return element ? HexView::Tint{stored.rangeOf(*element).end, stripe} : HexView::Tint{offset + 1};
    }
    const int64_t size = bitsOf(shown()->value.type()) / 8;
    if (size <= 1) {
        return {std::numeric_limits<int64_t>::max()};
    }
    return {(offset / size + 1) * size, offset / size % 2 == 1 ? stripe : QColor()};
}

void BytesPanel::chooseByte(int64_t offset)
{
    const StoredBytes stored(*shown());
    if (const std::optional<int64_t> element = stored.elementAt(offset)) {
        view_->select(stored.rangeOf(*element));
        followed_ = element;
        selectElement(*element);
    }
}

void BytesPanel::describeBytes(std::optional<int64_t> element)
{
    element = element ? element : selectedElement();
    if (!element) {
        setReadout({});
        return;
    }
    const ByteRange range = StoredBytes(*shown()).rangeOf(*element);
    QString where = tr("no bytes");
    if (range.size() > 0) {
        const QString bytes =
            range.size() <= kMostQuotedBytes ? view_->textOf(range) : toText(countOf(range.size(), "byte"));
        where = tr("%1 at %2").arg(bytes, view_->offsetText(range.begin));
    }
    setReadout(shown()->describeElement(*element) + " · " + where);
}

QJsonObject BytesPanel::saveState() const
{
    return {{"decimal", hexControls_->decimal->isChecked()}};
}

void BytesPanel::restoreState(const QJsonObject& state)
{
    hexControls_->decimal->setChecked(state["decimal"].toBool());
}

} // namespace tensorstep::ui
