#pragma once

#include "ui/framework/session/session.h"

#include <QListWidget>

namespace tensorstep::ui {

/// Tensors as cards with a thumbnail and a digest of their current value. Choosing one selects its tensor.
class TensorCards : public QListWidget {
public:
    struct Card {
        TensorId id;
        QString title;
    };

    /// As tiles the cards run across, and otherwise down with their text beside them.
    TensorCards(Session& session, bool tiles);

    /// Fills in the background, and leaves the earlier cards until then.
    void showCards(std::vector<Card> cards);
    void forget();

private:
    struct Filled {
        Card card;
        QString digest;
        QString tip;
        QImage thumbnail;
    };

    void display(const std::vector<Filled>& cards);

    Session* session_;
    Job job_;
    std::vector<TensorId> shown_;
};

} // namespace tensorstep::ui
