#include "ui/framework/result_display/result_choices.h"

#include "core/base/list_text.h"
#include "ui/framework/result_display/result_painter.h"
#include "ui/framework/tensor_display/ports.h"
#include "ui/framework/widgets/controls.h"
#include "ui/framework/widgets/text.h"

#include <QAbstractItemView>
#include <QBoxLayout>
#include <QComboBox>
#include <QDoubleSpinBox>
#include <QLabel>
#include <QLineEdit>
#include <QSlider>

namespace tensorstep::ui {
namespace {

QString anchorText(const std::vector<AnchorGrid>& grids)
{
    return toText(
        listText(grids, [](const AnchorGrid& grid) { return fmt::format("{}x{}", grid.stride, grid.perCell); }, ","));
}

QDoubleSpinBox* makeShareBox(const QString& prefix)
{
    auto* box = new QDoubleSpinBox;
    box->setRange(0, 1);
    box->setSingleStep(0.05);
    box->setPrefix(prefix);
    box->setKeyboardTracking(false);
    return box;
}

} // namespace

ResultChoices::ResultChoices(QObject* parent) : QObject(parent)
{
    restoreState({});
}

void ResultChoices::change(const std::function<void(ResultOptions&)>& edit)
{
    ResultOptions changed = options_;
    edit(changed);
    if (changed != options_) {
        options_ = std::move(changed);
        emit optionsChanged();
    }
}

void ResultChoices::setMaskOpacity(double opacity)
{
    maskOpacity_ = opacity;
    emit opacityChanged();
}

QJsonObject ResultChoices::saveState() const
{
    QJsonObject state{
        {"show_as", toText(options_.showAs)}, {"anchors", anchorText(options_.anchors)}, {"opacity", maskOpacity_}};
    if (options_.leastScore) {
        state["least_score"] = *options_.leastScore;
    }
    if (options_.mostOverlap) {
        state["most_overlap"] = *options_.mostOverlap;
    }
    return state;
}

void ResultChoices::restoreState(const QJsonObject& state)
{
    constexpr int kListedValues = 10;
    const auto share = [&](const char* key) {
        return state[key].isDouble() ? std::optional(std::clamp(state[key].toDouble(), 0.0, 1.0)) : std::nullopt;
    };
    ResultOptions restored{.leastScore = share("least_score"),
                           .mostOverlap = share("most_overlap"),
                           .labels = options_.labels,
                           .topCount = kListedValues};
    if (const ResultLayout* layout = resultLayoutNamed(state["show_as"].toString().toStdString())) {
        restored.showAs = layout->name;
    }
    try {
        restored.anchors = parseAnchorGrids(state["anchors"].toString().toStdString());
    } catch (const Error& error) {
        emit refused(toSentence(error.what()));
    }
    change([&](ResultOptions& options) { options = restored; });
    setMaskOpacity(share("opacity").value_or(ResultStyle().maskOpacity));
}

ResultControls::ResultControls(ResultChoices& choices, const QString& id)
    : choices_(&choices),
      showAs_(makeNarrowChoice(id + "ShowAs", tr("Show as"), tr("How to read the outputs"))),
      leastScore_(makeShareBox(tr("score ≥ "))),
      mostOverlap_(makeShareBox(tr("overlap ≤ "))),
      anchors_(new QLineEdit),
      opacity_(new QSlider(Qt::Horizontal))
{
    for (const ResultLayout& layout : resultLayouts()) {
        showAs_->addItem(toText(layout.title), toText(layout.name));
        showAs_->setItemData(showAs_->count() - 1, toText(layout.needs), Qt::ToolTipRole);
    }
    const int widest = showAs_->view()->sizeHintForColumn(0) + 40;
    showAs_->setMaxVisibleItems(showAs_->count());
    showAs_->view()->setMinimumWidth(widest);
    showAs_->setSizePolicy(QSizePolicy::Expanding, QSizePolicy::Fixed);
    showAs_->setMaximumWidth(widest + 100);
    nameControl(leastScore_, id + "LeastScore", tr("Least score"), tr("What has a lower score is not drawn"));
    nameControl(mostOverlap_, id + "MostOverlap", tr("Most overlap"),
                tr("Two boxes of one class with a higher intersection over union become one"));
    nameControl(anchors_, id + "Anchors", tr("Anchors"),
                tr("Each stride and the anchors in one of its cells, such as 8x2,16x6. Empty for MediaPipe's."));
    anchors_->setPlaceholderText(tr("usual anchors"));
    anchors_->setMaximumWidth(130);
    nameControl(opacity_, id + "Opacity", tr("Opacity"), tr("The mask's opacity"));
    opacity_->setRange(0, 100);
    opacity_->setMaximumWidth(130);
    addWidget(makePlainLabel(tr(" Show as ")));
    for (QWidget* control : std::initializer_list<QWidget*>{showAs_, leastScore_, mostOverlap_, anchors_}) {
        slots_[control] = addWidget(control);
    }
    auto* labelled = new QWidget;
    auto* row = new QHBoxLayout(labelled);
    row->setContentsMargins(8, 0, 0, 0);
    row->addWidget(makePlainLabel(tr("Opacity")));
    row->addWidget(opacity_, 1);
    row->addStretch();
    slots_[opacity_] = addWidget(labelled);

    connect(showAs_, &QComboBox::activated, this, [this] {
        choices_->change(
            [this](ResultOptions& options) { options.showAs = showAs_->currentData().toString().toStdString(); });
    });
    connect(leastScore_, &QDoubleSpinBox::valueChanged, this,
            [this](double score) { choices_->change([=](ResultOptions& options) { options.leastScore = score; }); });
    connect(mostOverlap_, &QDoubleSpinBox::valueChanged, this,
            [this](double share) { choices_->change([=](ResultOptions& options) { options.mostOverlap = share; }); });
    connect(anchors_, &QLineEdit::editingFinished, this, [this] {
        try {
            const std::vector<AnchorGrid> grids = parseAnchorGrids(anchors_->text().trimmed().toStdString());
            choices_->change([&](ResultOptions& options) { options.anchors = grids; });
        } catch (const Error& error) {
            emit choices_->refused(toSentence(error.what()));
        }
    });
    connect(opacity_, &QSlider::valueChanged, this, [this](int percent) { choices_->setMaskOpacity(percent / 100.0); });
    connect(&choices, &ResultChoices::optionsChanged, this, &ResultControls::showChoices);
    connect(&choices, &ResultChoices::opacityChanged, this, &ResultControls::showChoices);
    showChoices();
    showFor({});
}

void ResultControls::showChoices()
{
    const ResultOptions& options = choices_->options();
    const QSignalBlocker quietOpacity(opacity_);
    showAs_->setCurrentIndex(showAs_->findData(toText(options.showAs)));
    anchors_->setText(anchorText(options.anchors));
    opacity_->setValue(qRound(choices_->maskOpacity() * 100));
}

void ResultControls::showFor(const Result& result)
{
    const ResultLayout* layout = resultLayoutNamed(result.layout);
    const ResultOptions& options = choices_->options();
    showAs_->setItemText(0, layout != nullptr && options.showAs == "auto"
                                ? tr("%1 (automatic)").arg(toText(layout->title))
                                : toText(resultLayouts()[0].title));
    const QSignalBlocker quietScore(leastScore_);
    const QSignalBlocker quietOverlap(mostOverlap_);
    leastScore_->setValue(result.leastScore);
    mostOverlap_->setValue(result.mostOverlap.value_or(0));
    slots_[leastScore_]->setVisible(result.kind == ResultKind::Boxes || result.kind == ResultKind::Keypoints);
    slots_[mostOverlap_]->setVisible(result.mostOverlap.has_value());
    slots_[anchors_]->setVisible(options.showAs == "boxes:anchors" || !options.anchors.empty());
    slots_[opacity_]->setVisible(result.kind == ResultKind::Mask);
}

} // namespace tensorstep::ui
