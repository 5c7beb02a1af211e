#pragma once

#include "core/targets/target.h"

#include <QObject>

class QToolBar;

namespace tensorstep::ui {

/// The runtime that the model is meant for, which the Findings and Registrations panels and the graph share.
class TargetChoice : public QObject {
    Q_OBJECT

public:
    using QObject::QObject;

    Target target() const { return target_; }
    void setTarget(Target target);
    /// Adds a list of the runtimes named `id`, and one of LiteRT's releases named `id` + "Release".
    void addControls(QToolBar& bar, const QString& id);

signals:
    void changed();
    /// After `changed`, when the user has made the choice.
    void picked();

private:
    Target target_;
};

} // namespace tensorstep::ui
