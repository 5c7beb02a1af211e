#pragma once

#include "core/analysis/explain/explain.h"
#include "ui/framework/panel/panel.h"

namespace tensorstep::ui {

class DetailsView;

/// The operands and arithmetic that made the selected element. Each operand is a link that goes on upstream.
class ExplainPanel : public Panel {
public:
    explicit ExplainPanel(Session& session);

protected:
    void refresh() override;
    void forgetModel() override;

private:
    DetailsView* view_;
    Job job_;
    /// The latest request. Its number of terms lasts while its element stays selected.
    ExplainRequest request_;
};

} // namespace tensorstep::ui
