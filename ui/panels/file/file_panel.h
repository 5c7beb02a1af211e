#pragma once

#include "core/model/byte_map.h"
#include "ui/framework/byte_display/hex_controls.h"
#include "ui/framework/byte_display/hex_view.h"
#include "ui/framework/panel/panel.h"

class QTreeView;

namespace tensorstep::ui {

class DetailsView;
class StructureTree;

/// The whole model as bytes, coloured and named by their owners, beside its structure.
class FilePanel : public Panel {
public:
    explicit FilePanel(Session& session);

    void addActions(const Menus& menus) override;
    QJsonObject saveState() const override;
    void restoreState(const QJsonObject& state) override;

protected:
    void refresh() override;
    void forgetModel() override;

private:
    void makeWidgets();
    HexView::Tint tintAt(int64_t offset) const;
    void showSelectedConstant();
    void showOwnerInTree(int64_t offset);
    void chooseInTree(const QModelIndex& index);
    /// Of the byte under the mouse, or else of the one under the cursor.
    void describe(std::optional<int64_t> hovered);

    StructureTree* structure_;
    QTreeView* tree_;
    HexView* view_;
    DetailsView* readings_;
    QLabel* owner_;
    std::optional<HexControls> hexControls_;
    Job mapping_;
    std::shared_ptr<const ByteMap> map_;
    std::optional<int64_t> cursor_;
    std::optional<Place> followed_;
    bool following_ = false;
};

} // namespace tensorstep::ui
