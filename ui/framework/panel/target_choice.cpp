#include "ui/framework/panel/target_choice.h"

#include "ui/framework/widgets/controls.h"
#include "ui/framework/widgets/text.h"

#include <QAction>
#include <QComboBox>
#include <QToolBar>

namespace tensorstep::ui {

void TargetChoice::setTarget(Target target)
{
    if (std::exchange(target_, target) != target) {
        emit changed();
    }
}

void TargetChoice::addControls(QToolBar& bar, const QString& id)
{
    auto* runtimes = new QComboBox;
    nameControl(runtimes, id, tr("Target"), tr("The runtime that the model is meant for"));
    runtimes->addItems({"LiteRT", "TFLite Micro", tr("GPU delegate"), "XNNPACK", tr("Task library")});
    auto* releases = new QComboBox;
    nameControl(releases, id + "Release", tr("Release"), tr("The runtime's release, by TensorFlow's numbers"));
    releases->addItem(tr("Newest"));
    for (int number = kNewestRelease.number - 1; number >= 0; --number) {
        releases->addItem(toText(toString(Release{number})));
    }
    bar.addWidget(runtimes);
    QAction* releaseAction = bar.addWidget(releases);

    const auto show = [this, runtimes, releases, releaseAction] {
        const QSignalBlocker quietRuntimes(runtimes);
        const QSignalBlocker quietReleases(releases);
        runtimes->setCurrentIndex(static_cast<int>(target_.runtime));
        releases->setCurrentIndex(kNewestRelease.number - target_.release.number);
        releaseAction->setVisible(target_.runtime == Target::LiteRt);
    };
    const auto pick = [this, runtimes, releases] {
        const Target::Runtime runtime = kRuntimes.at(runtimes->currentIndex());
        const int age = runtime == Target::LiteRt ? releases->currentIndex() : 0;
        setTarget({runtime, Release{kNewestRelease.number - age}});
        emit picked();
    };
    show();
    connect(this, &TargetChoice::changed, runtimes, show);
    connect(runtimes, &QComboBox::currentIndexChanged, this, pick);
    connect(releases, &QComboBox::currentIndexChanged, this, pick);
}

} // namespace tensorstep::ui
