#include "ui/panels/compare/channel_errors.h"

#include "ui/framework/widgets/controls.h"
#include "ui/framework/widgets/row_model.h"
#include "ui/framework/widgets/text.h"

#include <QBoxLayout>
#include <QLabel>
#include <QTreeView>

#include <numeric>

namespace tensorstep::ui {

ChannelErrors::ChannelErrors(const ComparisonRunner& runner)
    : runner_(&runner),
      title_(makePlainLabel()),
      rows_(new RowModel({tr("Channel"), tr("SNR"), tr("Max error"), tr("Peak in A")},
                         std::bind_front(&ChannelErrors::cell, this), this))
{
    auto* table = new QTreeView;
    nameControl(table, "compareChannels", tr("Error by channel"));
    table->setModel(rows_);
    styleAsTable(table);
    title_->setMargin(6);
    auto* column = new QVBoxLayout(this);
    column->setContentsMargins({});
    column->addWidget(title_);
    column->addWidget(table, 1);
    connect(&runner, &ComparisonRunner::resultChanged, this, &ChannelErrors::followSelection);
    connect(&runner.session().selection(), &Selection::changed, this, &ChannelErrors::followSelection);
    connect(&job_, &Job::failed, title_, &QLabel::setText);
}

void ChannelErrors::showEvent(QShowEvent* event)
{
    QWidget::showEvent(event);
    followSelection();
}

void ChannelErrors::followSelection()
{
    const std::pair wanted(runner_->result(), isVisible() ? runner_->selectedRow() : -1);
    if (std::exchange(shown_, wanted) == wanted) {
        return;
    }
    job_.cancel();
    rows_->setRowCount(0);
    if (wanted.second < 0) {
        title_->setText(tr("Select a node or tensor that was compared."));
        return;
    }
    const QString place = toMessage(wanted.first->placeOf(wanted.first->rows[wanted.second]));
    title_->setText(tr("Measuring %1…").arg(place));
    job_.start(
        [request = runner_->request(), wanted](const CancelFlag& cancel) {
            return errorByChannel(request, *wanted.first, wanted.first->rows[wanted.second], cancel);
        },
        [this, place](std::vector<Difference> channels) {
            channels_ = std::move(channels);
            order_.resize(channels_.size());
            std::iota(order_.begin(), order_.end(), 0);
            std::ranges::stable_sort(order_, {}, [this](int channel) { return channels_[channel].snrDb(); });
            title_->setText(tr("The last axis of %1, worst first.").arg(place));
            rows_->setRowCount(static_cast<int>(order_.size()));
        });
}

QVariant ChannelErrors::cell(int row, int column, int role) const
{
    if (role != Qt::DisplayRole) {
        return {};
    }
    const Difference& channel = channels_[order_[row]];
    return QStringList{QString::number(order_[row]), toText(formatSnr(channel.snrDb())),
                       QString::number(channel.maxAbs(), 'g', 3), QString::number(channel.rangeA.magnitude(), 'g', 3)}
        .at(column);
}

} // namespace tensorstep::ui
