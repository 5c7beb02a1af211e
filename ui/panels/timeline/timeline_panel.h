#pragma once

#include "core/analysis/sequence/trace.h"
#include "ui/framework/panel/panel.h"
#include "ui/framework/widgets/plot.h"

#include <QTimer>

class QComboBox;
class QSpinBox;

namespace tensorstep::ui {

/// An output, a watched tensor or a variable over all invocations, under the stream. A click goes to an invocation.
class TimelinePanel : public Panel {
public:
    explicit TimelinePanel(Session& session);

    void addActions(const Menus& menus) override;
    QJsonObject saveState() const override;
    void restoreState(const QJsonObject& state) override;

protected:
    void refresh() override;
    void forgetModel() override;

private:
    struct Traced {
        LoadedScenario scenario;
        Probe probe;
        Trace trace;
        PlotStrip strip;
    };

    void makeControls();
    void listProbes();
    void startTrace();
    void showTrace();
    void showPosition();
    void goToInvocation(int64_t invocation);
    void toggleBreak();
    void toggleReset();

    QComboBox* probeChoice_;
    QComboBox* measure_;
    QSpinBox* invocation_;
    QAction* breakHere_ = nullptr;
    QAction* resetHere_ = nullptr;
    Plot* plot_;
    QLabel* remark_;

    std::vector<Probe> probes_;
    std::optional<Probe> probe_;
    std::optional<Traced> traced_;
    /// What `tracing_` is working on, and how far it is.
    std::optional<std::pair<LoadedScenario, Probe>> wanted_;
    std::shared_ptr<std::atomic<int64_t>> done_;
    bool wasSequence_ = false;
    QTimer poll_;
    Job tracing_;
};

} // namespace tensorstep::ui
