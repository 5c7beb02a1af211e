#include "ui/panels/graph/search_box.h"

#include "core/base/text.h"
#include "ui/framework/theme/icons.h"
#include "ui/framework/widgets/controls.h"
#include "ui/framework/widgets/text.h"

#include <QHBoxLayout>
#include <QKeyEvent>
#include <QLabel>
#include <QLineEdit>

namespace tensorstep::ui {

SearchBox::SearchBox(QWidget* parent) : QWidget(parent), field_(new QLineEdit), count_(makePlainLabel())
{
    nameControl(field_, "searchField", tr("Search the graph"),
                tr("Every word must match:\n"
                   "conv: part of an operator's or a tensor's name\n"
                   "#12, t7: a node's or a tensor's index\n"
                   "int8, 1x?x?x32: a type or a shape\n"
                   "stride_w=2: an option\n"
                   "/block_\\d+/: a regular expression\n"
                   "op:add, name:add: only operators, or only tensor names\n"
                   "Enter goes to the next match, and Shift+Enter back."));
    field_->setPlaceholderText(tr("Search (Ctrl+F)"));
    field_->setClearButtonEnabled(true);
    field_->addAction(icon("search", &Theme::mutedText), QLineEdit::LeadingPosition);
    setSizePolicy(QSizePolicy::Maximum, QSizePolicy::Fixed);
    field_->setMinimumWidth(90);
    count_->setObjectName("searchCount");
    count_->setMinimumWidth(1);
    count_->setForegroundRole(QPalette::PlaceholderText);
    auto* row = new QHBoxLayout(this);
    row->setContentsMargins(6, 0, 4, 0);
    // To the left, so that the field stays in place as the count changes.
    row->addWidget(count_);
    row->addWidget(field_);

    connect(field_, &QLineEdit::textChanged, this, &SearchBox::search);
    connect(&job_, &Job::failed, this, [this](const QString& message) {
        take({});
        count_->setText(fontMetrics().elidedText(message, Qt::ElideRight, 190));
        count_->setToolTip(ui::toolTip(message));
    });
}

void SearchBox::setModel(ModelPtr model)
{
    model_ = std::move(model);
    field_->clear();
}

QString SearchBox::query() const
{
    return field_->text();
}

void SearchBox::setQuery(const QString& query)
{
    field_->setText(query);
}

void SearchBox::beginTyping()
{
    field_->setFocus();
    field_->selectAll();
}

void SearchBox::search()
{
    pendingStep_ = 0;
    if (!model_ || field_->text().trimmed().isEmpty()) {
        job_.cancel();
        take({});
        return;
    }
    job_.start([model = model_, query = field_->text().toStdString()](
                   const CancelFlag& cancel) { return searchModel(*model, query, cancel); },
               [this](std::vector<SearchMatch> matches) { take(std::move(matches)); });
}

void SearchBox::take(std::vector<SearchMatch> matches)
{
    matches_ = std::move(matches);
    current_ = -1;
    showCount();
    emit matchesChanged();
    if (pendingStep_ != 0) {
        advance(std::exchange(pendingStep_, 0));
    }
}

void SearchBox::advance(int step)
{
    if (job_.isRunning()) {
        pendingStep_ = step;
    } else if (const auto count = static_cast<int>(matches_.size()); count > 0) {
        current_ = current_ < 0 && step < 0 ? count - 1 : (current_ + step + count) % count;
        showCount();
        emit matchChosen(matches_[current_]);
    }
}

void SearchBox::showCount()
{
    const QString total = toText(formatCount(std::ssize(matches_)));
    count_->setToolTip({});
    count_->setText(field_->text().trimmed().isEmpty() ? QString()
                    : current_ < 0                     ? tr("%1 found").arg(total)
                                                       : tr("%1 of %2").arg(toText(formatCount(current_ + 1)), total));
}

void SearchBox::keyPressEvent(QKeyEvent* event)
{
    if (event->key() == Qt::Key_Return || event->key() == Qt::Key_Enter) {
        advance(event->modifiers().testFlag(Qt::ShiftModifier) ? -1 : 1);
    } else if (event->key() == Qt::Key_Escape) {
        field_->clear();
        emit dismissed();
    } else {
        event->ignore();
    }
}

} // namespace tensorstep::ui
