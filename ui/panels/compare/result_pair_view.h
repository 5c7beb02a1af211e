#pragma once

#include "ui/panels/compare/comparison_runner.h"

#include <QWidget>

#include <array>

class QLabel;

namespace tensorstep::ui {

class ResultChoices;
class ResultControls;
class ResultView;

/// What A and B make of the current input, side by side. It runs them only while it is seen.
class ResultPairView : public QWidget {
public:
    ResultPairView(const ComparisonRunner& runner, ResultChoices& choices);

protected:
    void showEvent(QShowEvent* event) override;

private:
    struct Run;

    void reload();
    void showNote(const QString& note);

    const ComparisonRunner* runner_;
    ResultChoices* choices_;
    ResultControls* controls_;
    std::array<QLabel*, 2> captions_{};
    std::array<ResultView*, 2> views_{};
    /// Kept, so that other choices need no other run.
    std::shared_ptr<const Run> run_;
    int64_t invocation_ = 0;
    Job job_;
};

} // namespace tensorstep::ui
