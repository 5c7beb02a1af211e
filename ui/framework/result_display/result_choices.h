#pragma once

#include "core/analysis/results/result.h"

#include <QJsonObject>
#include <QToolBar>

class QComboBox;
class QDoubleSpinBox;
class QLineEdit;
class QSlider;

namespace tensorstep::ui {

/// How outputs are read and drawn, which the Outputs and Compare panels share.
class ResultChoices : public QObject {
    Q_OBJECT

public:
    explicit ResultChoices(QObject* parent);

    const ResultOptions& options() const { return options_; }
    void change(const std::function<void(ResultOptions&)>& edit);
    double maskOpacity() const { return maskOpacity_; }
    void setMaskOpacity(double opacity);

    /// All but the labels, which come from a file.
    QJsonObject saveState() const;
    /// What it lacks or has wrong gets its default.
    void restoreState(const QJsonObject& state);

signals:
    void optionsChanged();
    void opacityChanged();
    /// What the user typed cannot be used.
    void refused(const QString& message);

private:
    ResultOptions options_;
    double maskOpacity_ = 0;
};

/// "Show as" and its parameters. The controls' names start with `id`.
class ResultControls : public QToolBar {
public:
    ResultControls(ResultChoices& choices, const QString& id);

    /// Offers the parameters that matter to this result, and says how it was read.
    void showFor(const Result& result);

private:
    void showChoices();

    ResultChoices* choices_;
    QComboBox* showAs_;
    QDoubleSpinBox* leastScore_;
    QDoubleSpinBox* mostOverlap_;
    QLineEdit* anchors_;
    QSlider* opacity_;
    std::map<const QWidget*, QAction*> slots_;
};

} // namespace tensorstep::ui
