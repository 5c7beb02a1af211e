#pragma once

#include "core/debug/breakpoint.h"

#include <QDialog>

class QComboBox;
class QLabel;
class QLineEdit;
class QSpinBox;

namespace tensorstep::ui {

/// Edits one breakpoint, and stays open with an explanation until it is valid.
class BreakpointDialog : public QDialog {
public:
    BreakpointDialog(ModelPtr model, int subgraph, const Breakpoint& initial, QWidget* parent);

    /// Valid once accepted.
    const Breakpoint& breakpoint() const { return breakpoint_; }
    void accept() override;

private:
    void offerTargets();
    Breakpoint read() const;

    ModelPtr model_;
    int subgraph_;
    Breakpoint breakpoint_;
    QComboBox* kind_;
    QComboBox* target_;
    QLineEdit* condition_;
    QSpinBox* hitCount_;
    QSpinBox* invocation_;
    QLabel* problem_;
};

} // namespace tensorstep::ui
