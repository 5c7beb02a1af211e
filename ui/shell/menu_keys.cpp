#include "ui/shell/menu_keys.h"

#include <QMenu>

namespace tensorstep::ui {
namespace {

/// Null when nothing is underlined.
QChar underlinedIn(const QString& text)
{
    const qsizetype at = text.indexOf('&');
    return at >= 0 && at + 1 < text.size() && text[at + 1] != '&' ? text[at + 1].toLower() : QChar();
}

QString withFreeLetter(QString text, const QString& taken)
{
    text.remove(text.indexOf('&'), 1);
    const auto free =
        std::ranges::find_if(text, [&](QChar each) { return each.isLetter() && !taken.contains(each.toLower()); });
    return free != text.end() ? text.insert(free - text.begin(), '&') : text;
}

} // namespace

void separateKeys(QMenu& menu)
{
    QString claimed;
    for (const QAction* action : menu.actions()) {
        claimed += underlinedIn(action->text());
    }
    QString letters;
    QList<QKeySequence> shortcuts;
    for (QAction* action : menu.actions()) {
        if (const QChar letter = underlinedIn(action->text()); !letter.isNull() && letters.contains(letter)) {
            action->setText(withFreeLetter(action->text(), claimed + letters));
        }
        letters += underlinedIn(action->text());
        if (!action->shortcut().isEmpty() && action->shortcutContext() == Qt::WidgetShortcut &&
            shortcuts.contains(action->shortcut())) {
            // A menu prints what follows a tab in the place of the shortcut.
            action->setText(action->text() + '\t');
        }
        shortcuts << action->shortcut();
    }
}

} // namespace tensorstep::ui
