#pragma once

#include "ui/panels/compare/comparison_runner.h"

#include <QWidget>

class QComboBox;
class QLabel;
class QToolBar;

namespace tensorstep::ui {

class GraphView;
class ValuePairView;

/// Both graphs with one selection and one position, above both values of the selected tensor.
class SideBySideWindow : public QWidget {
public:
    /// `stepping` goes into its toolbar.
    SideBySideWindow(const ComparisonRunner& runner, const QList<QAction*>& stepping, QWidget* parent);
    ~SideBySideWindow() override;

protected:
    void showEvent(QShowEvent* event) override;

private:
    QToolBar* makeBar(const QList<QAction*>& stepping);
    void takeResult();
    void showOverlays();
    void showPosition();
    void followA();
    void followB();

    const ComparisonRunner* runner_;
    ComparisonPtr shown_;
    Selection selectionB_;
    /// Set while one selection is moving the other.
    bool linking_ = false;
    QLabel* titleA_;
    QLabel* titleB_;
    QLabel* position_;
    QComboBox* colours_;
    GraphView* graphA_;
    GraphView* graphB_;
    ValuePairView* values_;
};

} // namespace tensorstep::ui
