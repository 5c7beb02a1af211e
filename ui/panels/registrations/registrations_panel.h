#pragma once

#include "ui/framework/panel/panel.h"
#include "ui/panels/registrations/output_supplier.h"
#include "ui/panels/registrations/registration_details.h"

class QTreeView;

namespace tensorstep::ui {

class DetailsView;
class TargetChoice;

/// Every operator's registration, here and on a target, with the ways past a null node.
class RegistrationsPanel : public Panel {
    Q_OBJECT

public:
    RegistrationsPanel(Session& session, TargetChoice& target);

    void addActions(const Menus& menus) override;
    void restoreState(const QJsonObject& state) override;

protected:
    void refresh() override;
    void forgetModel() override;

private:
    QWidget* makeControls();
    void setUpTable();
    void startReport();
    void showReport(RegistrationReport report);
    /// Moves to the row of the node that the run stopped at or the user selected, when that has changed.
    void followNode();
    void showDetails();
    void selectFirstNode();
    std::optional<SupplyTarget> supplyTarget() const;
    void runCommand(const QString& command);
    void copyResolver();

    TargetChoice* target_;
    QLabel* counts_;
    QAction* copyResolver_ = nullptr;
    QTreeView* table_;
    DetailsView* details_;
    RegistrationList* list_;
    OutputSupplier supplier_;
    Job job_;
    bool reportIsStale_ = true;
    /// Set while the panel itself moves the current row.
    bool following_ = false;
    std::optional<NodeId> followed_;
    int shownRow_ = -1;
};

} // namespace tensorstep::ui
